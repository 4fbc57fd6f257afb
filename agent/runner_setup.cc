#include "agent/runner_setup.h"

#include "agent/limit_flags.h"
#include "flags/cache.h"
#include "flags/checks.h"
#include "flags/mode.h"

namespace bench {

std::vector<Option> RunnerSetup::WithOptions(std::vector<Option> own) {
  own.insert(own.end(), {kMachineLock, kMaxCache});
  return WithCheckPlanOptions(WithLimitOptions(std::move(own)));
}

absl::StatusOr<RunnerSetup> RunnerSetup::Read(const Arguments& arguments) {
  RunnerSetup setup{.machine_lock = ReadMachineLock(arguments)};
  ASSIGN_OR_RETURN(setup.checks, ReadCheckPlan(arguments));
  ASSIGN_OR_RETURN(setup.limits, ReadLimits(arguments));
  ASSIGN_OR_RETURN(setup.max_cache_bytes, arguments.Gigabytes(kMaxCache, 0));
  return setup;
}

}  // namespace bench
