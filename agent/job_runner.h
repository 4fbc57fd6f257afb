#pragma once

#include "agent/job_context.h"
#include "agent/runner_setup.h"

namespace bench {

// Does one attempt from start to finish. It tells its ending once its processes are gone, and then
// removes what the builds have discarded.
void RunJob(const JobContext& job, const RunnerSetup& setup,
            const std::function<void(const v1::Ending&)>& tell);

// Equal for runners that may share a job.
std::string TypeOfRunner(const RunnerSetup& setup);

}  // namespace bench
