#pragma once

#include "agent/measure/harness.h"

namespace bench {

// The measuring phase of an EXPLAIN job: samples each of its targets on both sides, and tells the
// journal what grew (docs/comparing.md). A case that fails gets an explanation that says so.
absl::Status ExplainTargets(const JobContext& job, const Cache& cache, const Harness& base,
                            const Harness& candidate, const CaseEnvironment& environment);

}  // namespace bench
