#pragma once

#include "controller/archive/dataset.h"
#include "proto/archive_service.pb.h"

namespace bench::archive {

// Publishes, compacts and cleans up. Its schedule is in the database. Any thread may call it.
class Maintenance {
 public:
  // Each run ends with `also`, which is for other things that must not grow for ever.
  Maintenance(Dataset& dataset, std::function<absl::Status(const Cancelled&)> also)
      : dataset_(dataset), also_(std::move(also)) {}

  // With `all`, it takes the hot jobs whatever their age.
  absl::Status Run(bool all, absl::Time now, const Cancelled& cancelled);
  // After a failure, the next run is due in a minute at the latest.
  absl::Status RunIfDue(absl::Time now, const Cancelled& cancelled);
  // Waits for no run. A folder that can't be read is its `problem`, and no error.
  absl::StatusOr<stored::Storage> Describe();

 private:
  absl::Status Work(absl::Time settled_by, const Cancelled& cancelled);
  absl::Time Due(absl::Time maintained) const;

  Dataset& dataset_;
  std::function<absl::Status(const Cancelled&)> also_;
  std::atomic<bool> is_running_ = false;
  mutable std::mutex mutex_;
  absl::Status last_outcome_;
  absl::Time last_try_;
};

}  // namespace bench::archive
