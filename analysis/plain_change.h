// Changes so large and steady that a few pairs show them (docs/verdicts.md). Part of rule 2.
//
// The signed ranks need about a dozen pairs, since equal builds have all of n ratios above 1 with a
// chance of 1 in 2^n. This asks for more: all of them beyond 15%, and none twice another. It
// assumes that equal builds do that with a chance of at most 1 in 4^n. That is exact for the worst
// noise that we know, where each process is either fast or slow, at even odds.
#pragma once

#include <set>

#include "analysis/case_series.h"

namespace bench {

// For all the series of one job. Only those that are wild enough to fake a change share its
// allowance, so quiet cases don't make a loud change wait.
class PlainChanges {
 public:
  static constexpr int kFewestPairs = 4;

  explicit PlainChanges(double threshold);

  // These two go around each pair that the series gets. The second may set `plain_after`.
  void Before(const MeasureSeries& series);
  void After(MeasureSeries& series);

 private:
  void Look(const Measure& measure, LogRatios& ratios) const;

  double least_;
  std::multiset<double> ranges_;  // Of each series's log ratios, if that is notable.
};

}  // namespace bench
