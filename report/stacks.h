// The stacks of an explanation, as a runner has sent them.
#pragma once

#include <functional>
#include <string>

#include "base/status.h"
#include "proto/events.pb.h"

namespace bench {

using ReadArtifact =
    std::function<absl::StatusOr<std::string>(int64_t job, const std::string& digest)>;

inline constexpr const char* kPrefixOfFlameFiles = "flame-graph-of-";
// Among its job's attachments.
std::string NameOfFlameFile(const v1::Explanation& explanation);

// Of an explanation in the report of `job`. What it gives has printable names, indexes in range,
// and costs that are finite and not negative.
absl::StatusOr<v1::Stacks> ReadStacks(const v1::Explanation& explanation, int64_t job,
                                      const ReadArtifact& read);

// One side's, as lines of "outer;inner COST", which flamegraph.pl, inferno and speedscope read.
// The cost is for one step, in nanoseconds or in bytes.
std::string FoldedStacks(const v1::Stacks& stacks, const v1::Explanation& explanation,
                         bool of_candidate);

}  // namespace bench
