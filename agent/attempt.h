#pragma once

#include "agent/build/cache.h"
#include "agent/earlier_job.h"
#include "agent/job_context.h"
#include "agent/runner_setup.h"

namespace bench {

// Does what the job's kind asks for, on a runner that is ready for it.
absl::Status CarryOut(const JobContext& job, const RunnerSetup& setup, const Cache& cache,
                      const EarlierJob& earlier);

}  // namespace bench
