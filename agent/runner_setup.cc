#include "agent/runner_setup.h"

#include "security/mode/job_gate.h"

namespace bench {

std::vector<Option> RunnerSetup::WithOptions(std::vector<Option> own) {
  own.push_back(kMachineLock);
  return CheckPlan::WithOptions(WithLimitOptions(std::move(own)));
}

absl::StatusOr<RunnerSetup> RunnerSetup::Read(const Arguments& arguments) {
  RunnerSetup setup{.machine_lock = ReadMachineLock(arguments)};
  ASSIGN_OR_RETURN(setup.checks, CheckPlan::Read(arguments));
  ASSIGN_OR_RETURN(setup.limits, ReadLimits(arguments));
  return setup;
}

}  // namespace bench
