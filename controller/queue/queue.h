// Who runs what. The database holds all of the state, and each transition is one transaction.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "controller/store/store.h"
#include "proto/services.pb.h"

namespace bench {

// Any thread may call it. Times come from the caller, and are the controller's.
class Queue {
 public:
  static constexpr int kMaxAttempts = 3;
  static constexpr absl::Duration kLease = absl::Minutes(1);

  explicit Queue(Store& store) : store_(store) {}

  absl::StatusOr<int64_t> Add(v1::JobSpec spec, absl::Time now);
  // Does nothing to a job that has ended.
  absl::Status Cancel(int64_t id);
  // Stores the runner's events, and says what it should be doing. A repeated message changes
  // nothing, and one about an attempt that is over is refused by the order to stop.
  absl::StatusOr<v1::RunnerOrder> Synchronize(const v1::RunnerState& state, absl::Time now);
  // Takes jobs away from runners that have gone silent.
  absl::Status ExpireLeases(absl::Time now);

  // An unknown id is bad input.
  absl::StatusOr<Job> Find(int64_t id);
  absl::StatusOr<v1::JobStatus> Status(int64_t id);
  // The saved report, or the state so far.
  absl::StatusOr<v1::Report> Report(const v1::ReportRequest& request);
  // No job is waiting or running.
  absl::StatusOr<bool> IsEmpty();

  // Read `Changes` before looking at the queue, and no change in between is missed.
  uint64_t Changes();
  void WaitForChange(uint64_t seen, absl::Duration limit);
  void AnnounceChange();

 private:
  struct Activity {
    int64_t job;
    v1::Progress progress;
  };
  v1::Progress ProgressOf(const Job& job);

  Store& store_;
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t changes_ = 0;
  std::map<std::string, Activity>
      activities_;  // By runner. Renewed by each heartbeat, so never stored.
};

}  // namespace bench
