#pragma once

#include <map>
#include <optional>
#include <set>

#include "analysis/rule.h"
#include "base/status.h"

namespace bench {

// A continued job takes over the earlier one's trials and pairs, in their order. The copies come
// before its own `fixtures` event, and all that it measures comes after.
inline bool IsMeasurement(const v1::Event& event) { return event.has_trials() || event.has_pair(); }
// It leaves out only the pairs of a case that a busy machine has spoiled.
bool IsMeasuredAnew(const v1::Report& earlier, const v1::Event& event);
// Those of its cases that may get more pairs.
absl::StatusOr<std::vector<v1::Case>> SelectToContinue(std::vector<v1::Case> cases,
                                                       const v1::Continuing& continuing);

// Turns a job's events into the facts and verdicts of a report. It takes one attempt of each part,
// one after the other. The controller does that to make a report, and `benchctl verify` to check
// one.
class AttemptRecord {
 public:
  // The report must have its spec and its state.
  explicit AttemptRecord(v1::Report& report) : report_(report) {}

  void Add(v1::Event event);
  // After the last event. A job gets verdicts if it has succeeded, or is a cancelled comparison.
  void AddCases();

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
