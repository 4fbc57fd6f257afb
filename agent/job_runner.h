#pragma once

#include "agent/job_context.h"
#include "agent/runner_setup.h"

namespace bench {

// Does one attempt from start to finish. Gives its ending once its processes and temporary files
// are gone.
v1::Ending RunJob(const JobContext& job, const RunnerSetup& setup);

}  // namespace bench
