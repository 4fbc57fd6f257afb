// The measuring phase of a job. All that it finds goes to the journal.
#pragma once

#include <vector>

#include "agent/measure/harness.h"

namespace bench {

// For each case, `trials` says beforehand whether a side lacks it.
absl::Status MeasureBothSides(const JobContext& job, const Harness& base, const Harness& candidate,
                              const Stage& stage, std::vector<v1::CaseTrials> trials);

absl::Status MeasureOneSide(const JobContext& job, const Harness& base, const Stage& stage,
                            const std::vector<v1::Case>& cases);

}  // namespace bench
