// Rare slow steps, which a typical step does not show (docs/statistics.md).
#pragma once

#include <optional>

#include "analysis/case_series.h"

namespace bench {

struct Stalls {
  bool in_candidate;  // Or else in the base.
  bool are_clear;     // Or else they may yet turn out to be the machine's.
};

// Whether one side's total time is beyond the threshold, and well beyond what its typical steps
// explain. The machine's own stalls hit both sides alike, and so cancel in time.
std::optional<Stalls> FindStalls(const MeasureSeries& series, double threshold);

}  // namespace bench
