// How peak memory grows with a case's input, and with repeated calls (docs/comparing.md).
#pragma once

#include <array>
#include <vector>

#include "proto/report.pb.h"

namespace bench {

inline constexpr int kMostInputSizes = 16;
inline constexpr int kMostInputMegabytes = 1'000'000;
// The first leaves an allocator time to settle.
inline constexpr std::array kRepeatedCalls = {3, 9, 21};

// Passes if the least-squares slope is below `budget_ratio`, no process was stopped, and repeated
// calls don't keep taking more.
v1::MemoryFit FitMemory(const std::vector<v1::MemoryPoint>& points, double budget_ratio);

}  // namespace bench
