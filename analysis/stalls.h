// Rare slow steps, which a typical step does not show (docs/statistics.md).
#pragma once

#include <optional>

#include "analysis/case_series.h"

namespace bench {

// Until then, a single stall may be all that a few pairs have met of many.
inline constexpr size_t kPairsToExcuseAStall = 20;

struct Stalls {
  bool in_candidate;  // Or else in the base.
  bool are_clear;     // Or else they may yet turn out to be the machine's.
};

// Whether one side's total time is beyond the threshold, and well beyond what its typical steps
// explain. The machine's own stalls hit both sides alike, and so cancel in time.
std::optional<Stalls> FindStalls(const MeasureSeries& series, double threshold);

}  // namespace bench
