// The flags, variables and keys with which a runner's owner limits each sandbox.
#pragma once

#include "flags/command_line.h"
#include "security/sandbox/limits.h"

namespace bench {

// `own`, followed by the options that ReadLimits takes.
std::vector<Option> WithLimitOptions(std::vector<Option> own);
absl::StatusOr<Limits> ReadLimits(const Arguments& arguments);

}  // namespace bench
