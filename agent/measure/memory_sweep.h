#pragma once

#include "agent/measure/harness.h"

namespace bench {

// Runs each case once at each of its input sizes, and then repeatedly at the smallest, each time in
// a fresh process. A case that reaches the cap gets no larger input.
absl::Status SweepMemory(const JobContext& job, const Harness& harness,
                         const std::vector<v1::Case>& cases);

}  // namespace bench
