#include "analysis/failure_tally.h"

#include <fmt/core.h>

#include <cmath>

namespace bench {
namespace {

// Equal builds reach odds of x with a chance of at most 1 in x, however often one looks.
constexpr double kOddsToBlame = 2000;
constexpr double kOddsToGoOn = 3;
// A candidate that fails 3 times in 10 shows a second failure in so many tries, 14 times in 15.
constexpr int kTriesToExcuseAFailure = 13;

// That the candidate has 19 in 20 of the failures of one side alone, against an even split.
double Odds(const v1::Failures& failures) {
  return std::exp((failures.candidate() - failures.both()) * std::log(1.9) +
                  (failures.base() - failures.both()) * std::log(0.1));
}

// For a side that has never worked. At even odds of a crash, each further try makes a false
// blame three times rarer, and at 1 in 20, twenty times.
int TriesToBlame(int cases) {
  constexpr int kForFewCases = 5;
  int tries = kForFewCases;
  for (; cases > 4; cases /= 4) ++tries;
  return tries;
}

}  // namespace

bool SeemsToFailMore(const v1::Failures& failures) { return Odds(failures) >= kOddsToGoOn; }

bool NeedsMoreTries(const v1::Failures& failures) {
  return SeemsToFailMore(failures) ||
         (Odds(failures) > 1 && failures.tries() < kTriesToExcuseAFailure);
}

void FailureTally::Resume(const v1::Failures& earlier, int pairs) {
  // Tries are told only once one has failed. Until then there was one for each pair.
  worked_ = tries_ = std::max(earlier.tries(), pairs);
  base_.has_worked = candidate_.has_worked = pairs > 0;
}

FailureTally::Outcome FailureTally::Take(const v1::Trial& base, const v1::Trial& candidate,
                                         bool timed_out, v1::CaseTrials& trials) {
  const bool base_failed = base.result() == v1::Trial::FAILED;
  const bool candidate_failed = candidate.result() == v1::Trial::FAILED;
  ++tries_;
  base_.has_worked |= !base_failed;
  candidate_.has_worked |= !candidate_failed;
  if (trials.has_failures()) trials.mutable_failures()->set_tries(tries_);
  if (!base_failed && !candidate_failed) {
    ++worked_;
    trials.mutable_base()->MergeFrom(base);
    trials.mutable_candidate()->MergeFrom(candidate);
    return Outcome::kWorked;
  }

  v1::Failures& failures = *trials.mutable_failures();
  failures.set_tries(tries_);
  if (base_failed) {
    failures.set_base(failures.base() + 1);
    failures.set_last_of_base(base.message());
  }
  if (candidate_failed) {
    failures.set_candidate(failures.candidate() + 1);
    failures.set_last_of_candidate(candidate.message());
  }
  if (base_failed && candidate_failed) failures.set_both(failures.both() + 1);
  (base_failed ? base_ : candidate_).failures += timed_out ? 2 : 1;

  const int enough = TriesToBlame(terms_.cases);
  const auto blame = [](v1::Trial& trial, const std::string& message) {
    trial.set_result(v1::Trial::FAILED);
    trial.set_message(message);
    return Outcome::kGiveUp;
  };
  if (base.result() == v1::Trial::UNSUPPORTED) trials.mutable_base()->MergeFrom(base);
  if (candidate.result() == v1::Trial::UNSUPPORTED)
    trials.mutable_candidate()->MergeFrom(candidate);
  if (!candidate_.has_worked && candidate_.failures >= enough)
    return blame(*trials.mutable_candidate(), candidate.message());
  if (Odds(failures) >= kOddsToBlame * terms_.cases) {
    return blame(*trials.mutable_candidate(),
                 fmt::format("failed in {} of {} tries, and the base in {}. The last time, it {}",
                             failures.candidate(), tries_, failures.base(), candidate.message()));
  }
  const bool is_hopeless = tries_ - worked_ > terms_.max_pairs + 3 * enough;
  if (!base_.has_worked && (base_.failures >= enough || is_hopeless)) {
    if (!candidate_.has_worked) blame(*trials.mutable_candidate(), candidate.message());
    return blame(*trials.mutable_base(), base.message());
  }
  return is_hopeless ? Outcome::kGiveUp : Outcome::kTryAgain;
}

}  // namespace bench
