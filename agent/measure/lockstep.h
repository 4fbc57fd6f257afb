// The ways in which one case is run.
#pragma once

#include <random>

#include "agent/measure/harness_process.h"

namespace bench {

// A case, and what its processes share.
struct Workload {
  const std::string& case_name;
  int warmup_steps;
  int least_steps = 1;  // Of a pair.
  bool warms_up_at_once = false;
};

// `pair` is whole only if both trials worked.
struct Observation {
  v1::Pair pair;
  v1::Trial base;
  v1::Trial candidate;
};

// Does the work once in a process of its own, adds the outcome to `trial`, and gives its peak
// memory.
absl::StatusOr<int64_t> CheckResult(const StartCase& start, const Workload& workload,
                                    v1::Trial& trial);

// Two fresh processes take turns while the other is stopped. `step_seconds` is the least that one
// step of this case has taken so far, set-up included; it decides the number of turns.
absl::StatusOr<Observation> MeasurePair(const StartCase& base, const StartCase& candidate,
                                        const Workload& workload, double& step_seconds,
                                        std::mt19937_64& random);

// One process takes `steps` steps. After a failure, the earlier samples are kept.
absl::StatusOr<Observation> MeasureAlone(const StartCase& base, const Workload& workload,
                                         int steps);

}  // namespace bench
