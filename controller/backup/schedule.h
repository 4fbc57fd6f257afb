// What a shared controller does about backups by itself (docs/operating.md).
#pragma once

#include <mutex>

#include "controller/archive/dataset.h"
#include "controller/jobs/branch.h"
#include "flags/command_line.h"
#include "proto/archive_service.pb.h"
#include "security/object_store/access.h"

namespace bench {

// The `backup:` of controller.yaml.
struct BackupSettings {
  static absl::StatusOr<BackupSettings> Read(const Arguments& file, const Option& section);

  std::string passphrase;
  std::optional<StoreAccess> bucket;
  absl::Duration every;
  int keep = 0;
};

// Sends a backup to the bucket whenever this dataset's newest there is too old.
class BackupSchedule {
 public:
  BackupSchedule(BackupSettings settings, archive::Dataset& dataset, Branches& branches)
      : settings_(std::move(settings)), dataset_(dataset), branches_(branches) {}

  absl::Status Step(const Cancelled& cancelled);
  // A sentence, while the last try has failed. Any thread may call it.
  std::optional<std::string> Trouble() const;
  // Any thread may call this one too.
  absl::StatusOr<stored::BackupListing> List(const Cancelled& cancelled) const;

 private:
  absl::Status SendIfDue(const StoreAccess& access, const Cancelled& cancelled);

  const BackupSettings settings_;
  archive::Dataset& dataset_;
  Branches& branches_;
  absl::Time next_try_ = absl::InfinitePast();
  mutable std::mutex mutex_;
  absl::Status outcome_;
};

// Loads the backup that `benchctl init --from` left in `folder`, if any, and removes it.
absl::Status LoadWaitingBackup(const fs::path& folder, archive::Dataset& dataset,
                               Branches& branches);

}  // namespace bench
