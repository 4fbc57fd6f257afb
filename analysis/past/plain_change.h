// Changes so large and steady that a few pairs show them. Part of rule 2.
//
// The signed ranks need about a dozen pairs, since equal builds have all of n ratios above 1 with a
// chance of 1 in 2^n. This asks for more: all of them beyond 15%, and none twice another. It
// assumes that equal builds do that with a chance of at most 1 in 4^n. That is exact for the worst
// noise that we know, where each process is either fast or slow, at even odds.
#pragma once

#include <set>
#include <span>

#include "analysis/case_series.h"

namespace bench {

// The numbers of pairs that showed a plain change, or 0.
struct PlainAfter {
  int typical = 0;
  int total = 0;
};

// For all the series of one part of a job. Only those that are wild enough to fake a change share
// its allowance, so quiet cases don't make a loud change wait. A case that has had too few pairs to
// tell counts as wild, so the allowance holds in whatever order, and wherever, the cases are
// measured.
class PlainChanges {
 public:
  static constexpr int kFewestPairs = 4;

  PlainChanges(double threshold, int cases);

  // Adds the pair to the series, and may set `plain`, which has an entry for each measure.
  void Add(const v1::Pair& pair, CaseSeries& series, std::span<PlainAfter> plain);

 private:
  void Look(const Measure& measure, const std::vector<double>& ratios, int& plain_after) const;

  double least_;
  int unknown_cases_;
  std::multiset<double> ranges_;  // Of each series's log ratios, if that is notable.
};

}  // namespace bench
