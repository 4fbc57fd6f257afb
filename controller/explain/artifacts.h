#pragma once

#include <absl/time/time.h>

#include <string>

#include "base/files.h"
#include "base/status.h"
#include "controller/store/store.h"

namespace bench {

// Files that runners leave with their jobs, and that are too large for events. Each is named by its
// SHA-256, which a signed event has. They are untrusted, and in no backup. Any thread may call it.
class Artifacts {
 public:
  static constexpr int kDaysKept = 30;
  static constexpr size_t kMostBytesOfJob = 64 * kMiB;
  static constexpr size_t kMostFilesOfJob = 64;

  Artifacts(Store& store, const fs::path& state) : store_(store), root_(state / "artifacts/v1") {}

  absl::Status Put(int64_t job, const std::string& data) const;
  // NotFound if it has expired, and bad input if its job was deleted.
  absl::StatusOr<std::string> Get(int64_t job, const std::string& digest) const;
  // Removes those that have expired, and those of deleted jobs.
  absl::Status Tidy(absl::Time now) const;

 private:
  absl::StatusOr<bool> IsDeleted(int64_t job) const;

  Store& store_;
  fs::path root_;
};

}  // namespace bench
