#pragma once

#include "agent/job_context.h"

namespace bench {

struct RunnerSetup {
  fs::path cache;
  // Shared by every agent on the machine. Builds hold it together, a measurement alone.
  fs::path machine_lock;
  uint64_t min_free_disk_bytes = 0;
  bool allows_no_sandbox = false;
  double clock_skew_seconds = 0;
};

// Whether a remote runner has its sandbox, lock and cache. Without them it would fail one job after
// another. An embedded one passes, since its user gets the error from the job itself.
absl::Status CheckEquipment(const RunnerSetup& setup);

// Whether the runner has room for a job. It trims the cache if that is what it takes, so no job may
// be running.
absl::Status CheckRoom(const RunnerSetup& setup);

// Does one attempt from start to finish. Its last event is the ending, recorded once its processes
// and temporary files are gone.
void RunJob(const JobContext& job, const RunnerSetup& setup);

}  // namespace bench
