// Two runs that were not taken in lockstep, as in two result files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proto/report.pb.h"

namespace bench {

// One case of one run.
struct UnpairedCase {
  std::string name;
  std::optional<std::string> failure;
  std::vector<v1::Sample> samples;  // With positive times.
};

// The label is delta-rs-benchmarking's, from each side's fastest sample. The verdict agrees with
// it only where the other samples bear it out, and is else inconclusive. A side that lacks the
// case is null. Runs from unlike machines get their numbers shown, and no verdict.
v1::CaseReport JudgeUnpaired(const UnpairedCase* base, const UnpairedCase* candidate,
                             double threshold, bool like_machines);

}  // namespace bench
