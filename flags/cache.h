// The options of a runner's cache, which the agent and `benchctl cache` share.
#pragma once

#include "flags/command_line.h"

namespace bench {

inline const Option kCacheDir{"--cache-dir", "DIR",
                              "For builds and fixtures. Default: in the user's cache"};
inline const Option kMaxCache{"--max-cache-gb", "GB", "Remove old builds and fixtures beyond this",
                              "20", "DELTA_BENCH_MAX_CACHE_GB"};

}  // namespace bench
