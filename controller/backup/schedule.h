// What a shared controller does about backups by itself (docs/operating.md).
#pragma once

#include <mutex>

#include "controller/archive/dataset.h"
#include "flags/command_line.h"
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

// Sends a backup to the bucket whenever the newest there is too old.
class BackupSchedule {
 public:
  BackupSchedule(BackupSettings settings, archive::Dataset& dataset)
      : settings_(std::move(settings)), dataset_(dataset) {}

  absl::Status Step(const Cancelled& cancelled);
  // A sentence, while the last try has failed. Any thread may call it.
  std::optional<std::string> Trouble() const;

 private:
  absl::Status SendIfDue(const StoreAccess& access, const Cancelled& cancelled);

  const BackupSettings settings_;
  archive::Dataset& dataset_;
  absl::Time next_try_ = absl::InfinitePast();
  mutable std::mutex mutex_;
  absl::Status outcome_;
};

// Loads the backup that `benchctl init --from` left in `folder`, if any, and removes it.
absl::Status LoadWaitingBackup(const fs::path& folder, archive::Dataset& dataset);

}  // namespace bench
