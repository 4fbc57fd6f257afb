// The measuring phase of a job. All that it finds goes to the journal.
#pragma once

#include <vector>

#include "agent/measure/harness_process.h"

namespace bench {

// Measures those of the job's cases that are its part's. For each case, `trials` says beforehand
// whether a side lacks it. `earlier` are the events of the job that this one continues.
absl::Status MeasureBothSides(const JobContext& job, const StartCase& base,
                              const StartCase& candidate, const std::vector<v1::Case>& all_cases,
                              std::vector<v1::CaseTrials> trials,
                              const std::vector<v1::Event>& earlier = {});

absl::Status MeasureOneSide(const JobContext& job, const StartCase& base,
                            const std::vector<v1::Case>& cases);

}  // namespace bench
