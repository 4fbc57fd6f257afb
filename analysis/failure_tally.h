// Crashes are data (docs/statistics.md): a try that fails is counted, and taken again.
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

  explicit FailureTally(const Rule::Terms& terms) : terms_(terms) {}
  // With what a continued job has counted. Its pairs show that both sides can work.
  void Resume(const v1::Failures& earlier, int pairs);

  // Adds the try to `trials`. One that `timed_out` has cost much, and counts double.
  Outcome Take(const v1::Trial& base, const v1::Trial& candidate, bool timed_out,
               v1::CaseTrials& trials);

 private:
  struct Streak {
    bool has_worked = false;
    int failures = 0;
  };

  Rule::Terms terms_;
  int tries_ = 0;
  int worked_ = 0;
  Streak base_;
  Streak candidate_;  // It counts only the tries in which the base worked.
};

// Whether the candidate seems to fail more often, so that the case is not cleared.
bool SeemsToFailMore(const v1::Failures& failures);
// Whether the case should go on for its failures' sake, whatever its verdicts.
bool NeedsMoreTries(const v1::Failures& failures);

}  // namespace bench
