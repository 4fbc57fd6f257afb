// The verdict rule (docs/verdicts.md).
#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>

#include "analysis/case_series.h"
#include "analysis/sequential_test.h"

namespace bench {

class Rule {
 public:
  // `cases` is how many the report has: they share its allowance for error.
  Rule(double threshold, int max_pairs, int cases);
  Rule(const v1::Settings& settings, int cases)
      : Rule(settings.noise_threshold(), settings.max_pairs(), cases) {}

  double threshold() const { return threshold_; }
  int max_pairs() const { return max_pairs_; }
  // As the SequentialTest of time has them.
  int NextLook(int pairs) const { return TestOf(TimeMeasure()).NextLook(pairs); }
  int FewestPairsForChange() const { return TestOf(TimeMeasure()).FewestPairsForChange(); }
  // A warning, if `max_pairs` is fewer.
  std::optional<std::string> TooFewPairsAdvice() const;

  // Whether the case need not wait for this measure.
  bool AllowsStop(const MeasureSeries& series) const;
  // Whether it waits for none, or has had all its pairs.
  bool IsFinished(const CaseSeries& series) const;
  // For a case that has finished, or ran out of budget.
  v1::Estimate Judge(const MeasureSeries& series, const CaseSeries& whole) const;

 private:
  const SequentialTest& TestOf(const Measure& measure) const { return tests_.at(measure.weight); }
  v1::Verdict JudgeCounter(const MeasureSeries& series, int pairs) const;

  double threshold_;
  int max_pairs_;
  std::map<int, SequentialTest> tests_;  // By the measure's weight.
};

// Whether an inconclusive estimate lies wholly beyond the threshold, on the worse side. It is then
// only short of the pairs that the error allowance asks for.
bool LooksWorse(const Measure& measure, const v1::Estimate& estimate, double threshold);

}  // namespace bench
