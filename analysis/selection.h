#pragma once

#include <map>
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

inline bool IsInAll(const v1::Case& listed) {
  return listed.set().empty() && listed.input_mb().empty();
}

// The names of their suites and of their sets.
std::set<std::string> SuitesAndSets(std::span<const v1::Case> cases);

// By name, the part that measures each case. That does not depend on the order of `cases`.
std::map<std::string, int> PartsOfCases(std::span<const v1::Case> cases, int parts);

// The parts whose verdicts are kept apart (Rule::AddCase). A continued job keeps those of the job
// that measured its first pairs, though one runner measures it.
inline int PartsToJudge(const v1::JobSpec& spec, const v1::Part& part) {
  return spec.has_continuing() ? spec.continuing().parts() : part.count();
}

}  // namespace bench
