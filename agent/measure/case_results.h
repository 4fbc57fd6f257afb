#pragma once

#include <array>
#include <set>

#include "agent/measure/harness_process.h"

namespace bench {

// The results of all of one case's processes. Those whose rows are equal get one hash.
class CaseResults {
 public:
  CaseResults(const JobContext& job, std::string case_name)
      : job_(job), case_name_(std::move(case_name)) {}

  // What an ended process made of the case, with its result.
  absl::StatusOr<v1::Trial> TrialOf(HarnessProcess& process, bool of_candidate);
  // Adds the rows in which the sides differ, from each other and from the known answer.
  absl::Status AddDifferences(v1::CaseTrials& trials);

 private:
  // Gives the hash under which it is known from now on.
  absl::StatusOr<std::string> Identify(HandedResult result);
  // Nothing if either has no rows that can be read.
  absl::StatusOr<std::optional<v1::RowDifference>> Compare(const std::string& base,
                                                           const std::string& candidate);

  const JobContext& job_;
  std::string case_name_;
  std::map<std::string, std::string> known_as_;
  std::map<std::string, HandedResult> with_rows_;
  std::map<std::pair<std::string, std::string>, v1::RowDifference> differences_;
  std::array<std::vector<std::string>, 2> given_;  // By the base and the candidate, each once.
  std::string right_;
};

}  // namespace bench
