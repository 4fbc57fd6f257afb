// A sandbox's limits, as reports and errors name them.
#pragma once

#include <string>

#include "security/sandbox/launcher_protocol.h"

namespace bench {

using Limits = launcher::Limits;

// What the runner's owner sets to change each limit.
inline constexpr const char* kMemoryLimitVariable = "DELTA_BENCH_MAX_MEMORY_GB";
inline constexpr const char* kDiskLimitVariable = "DELTA_BENCH_MAX_DISK_GB";
inline constexpr const char* kTaskLimitVariable = "DELTA_BENCH_MAX_PROCESSES";

// "2,3", or nothing if any CPU will do.
std::string DescribeCpus(const Limits& limits);
// Reads on from "The build", as in "was stopped, because it used more than ...".
std::string DescribeBreach(launcher::Breach breach, const Limits& limits);

}  // namespace bench
