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
// allowance, so quiet cases don't make a loud change wait. A case that has had too few pairs to
// tell counts as wild, so the allowance holds in whatever order, and wherever, the cases are
// measured.
class PlainChanges {
 public:
  static constexpr int kFewestPairs = 4;

  PlainChanges(double threshold, int cases);

  // Adds the pair to the series, and may set `plain_after` there.
  void Add(const v1::Pair& pair, CaseSeries& series);

 private:
  void Look(const Measure& measure, LogRatios& ratios) const;

  double least_;
  int unknown_cases_;
  std::multiset<double> ranges_;  // Of each series's log ratios, if that is notable.
};

}  // namespace bench
