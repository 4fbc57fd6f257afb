#pragma once

#include "agent/job_context.h"

namespace bench {

struct RunnerPaths {
  fs::path cache;
  // Shared by every agent on the machine. Builds hold it together, a measurement alone.
  fs::path machine_lock;
};

// Does one attempt from start to finish. Its last event is the ending, recorded once its processes
// and temporary files are gone.
void RunJob(const JobContext& job, const RunnerPaths& paths);

}  // namespace bench
