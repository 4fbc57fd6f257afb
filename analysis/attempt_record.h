#pragma once

#include <map>
#include <optional>
#include <set>

#include "analysis/rule.h"

namespace bench {

// Cases that were timed although their results could not be compared.
struct Unchecked {
  std::vector<std::string> unstable;   // The base gave differing results.
  std::vector<std::string> one_sided;  // Only one side gave a hash.
};

// Turns a job's events into the facts and verdicts of a report. It takes one attempt of each part,
// one after the other. The controller does that to make a report, and `benchctl verify` to check
// one.
class AttemptRecord {
 public:
  // The report must have its spec and its state.
  explicit AttemptRecord(v1::Report& report) : report_(report) {}

  void Add(v1::Event event);
  // After the last event. A job gets verdicts if it has succeeded, or is a cancelled comparison.
  Unchecked AddCases();

 private:
  struct CaseEvents {
    v1::CaseTrials trials;
    std::optional<size_t> index;  // In the rule, if a part has the case.
    std::vector<double> seconds_of_pairs;
    std::vector<v1::MemoryPoint> points;
  };

  void Select(v1::CaseList selection);
  // Null for a case of another part.
  CaseEvents* Own(const std::string& name);
  void AddPair(const v1::Event& event, CaseEvents& own);

  v1::Report& report_;
  std::unique_ptr<Rule> rule_;
  std::optional<v1::CaseList> selection_;
  std::set<std::string> own_;  // The cases of the present part.
  std::map<std::string, CaseEvents> cases_;
  double last_at_seconds_ = 0;  // Of the last event but the log.
};

}  // namespace bench
