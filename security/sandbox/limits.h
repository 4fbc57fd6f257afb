// A sandbox's limits, as a runner's owner sets them and as an error names them.
#pragma once

#include "base/command_line.h"
#include "security/sandbox/launcher_protocol.h"

namespace bench {

using Limits = launcher::Limits;

// `own`, followed by the options that ReadLimits takes.
std::vector<Option> WithLimitOptions(std::vector<Option> own);
absl::StatusOr<Limits> ReadLimits(const Arguments& arguments);

// "2,3", or nothing if any CPU will do.
std::string DescribeCpus(const Limits& limits);
// Reads on from "The build", as in "was stopped, because it used more than ...".
std::string DescribeBreach(launcher::Breach breach, const Limits& limits);

}  // namespace bench
