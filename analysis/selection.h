#pragma once

#include <set>
#include <span>
#include <vector>

#include "base/status.h"
#include "proto/job.pb.h"

namespace bench {

// The cases that the job's suite and globs name, in their order. A suite or a glob that names none
// is bad input, and the error gives the nearest match.
// Cases with input sizes are for MEMORY jobs, and all others for the other kinds. LIST has both.
// A case of a set is taken only if its set, its suite or a glob of its own names it.
absl::StatusOr<std::vector<v1::Case>> SelectCases(std::vector<v1::Case> cases,
                                                  const v1::Settings& settings, v1::JobKind kind);

// The names of those that the part measures. They don't depend on the order of `cases`.
std::set<std::string> CasesOfPart(std::span<const v1::Case> cases, const v1::Part& part);

}  // namespace bench
