// Crashes are data (docs/verdicts.md): a try that fails is counted, and taken again.
#pragma once

#include "analysis/rule.h"

namespace bench {

// For one case. A try starts one process on each side that has the case.
class FailureTally {
 public:
  enum class Outcome {
    kWorked,  // Or a side does not support the case, as `trials` then says.
    kTryAgain,
    kGiveUp,  // If a side is to blame, `trials` says that it failed.
  };

  explicit FailureTally(const Rule& rule) : rule_(&rule) {}

  // Adds the try to `trials`. One that `timed_out` has cost much, and counts double.
  Outcome Take(const v1::Trial& base, const v1::Trial& candidate, bool timed_out,
               v1::CaseTrials& trials);
  // Between checking and timing, since a side may be able to do only the first.
  void StartAnew() { base_ = candidate_ = {}; }

 private:
  struct Streak {
    bool has_worked = false;
    int failures = 0;
  };

  const Rule* rule_;
  int tries_ = 0;
  int worked_ = 0;
  Streak base_;
  Streak candidate_;  // It counts only the tries in which the base worked.
};

// Whether the candidate seems to fail more often, so that the case should go on.
bool SeemsToFailMore(const v1::Failures& failures);
// Whether it does by far, and only more tries are lacking.
bool LooksBroken(const v1::Failures& failures);

}  // namespace bench
