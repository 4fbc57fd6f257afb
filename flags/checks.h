// The flags and keys that choose a machine's checks.
#pragma once

#include "flags/command_line.h"
#include "security/preflight/check_plan.h"

namespace bench {

// `own`, followed by the flags with which a job adds checks.
std::vector<Option> WithCheckRequestOptions(std::vector<Option> own);
absl::StatusOr<v1::CheckRequest> ReadCheckRequest(const Arguments& arguments);

// `own`, followed by those flags, and by what only the machine's owner may set.
std::vector<Option> WithCheckPlanOptions(std::vector<Option> own);
absl::StatusOr<CheckPlan> ReadCheckPlan(const Arguments& arguments);

}  // namespace bench
