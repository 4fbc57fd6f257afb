// The verdict rule (docs/verdicts.md).
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "analysis/signed_rank.h"
#include "proto/report.pb.h"

namespace bench {

inline constexpr int kMostPairs = 500;

class Rule {
 public:
  // `cases` is how many the report has: they share its allowance for error.
  Rule(double threshold, int max_pairs, int cases);
  Rule(const v1::Settings& settings, int cases)
      : Rule(settings.noise_threshold(), settings.max_pairs(), cases) {}

  int max_pairs() const { return looks_.counts.front(); }
  // Whether a case may stop at this many pairs. Stopping elsewhere is sound only for a reason
  // that has nothing to do with the values, such as the end of the budget.
  bool IsLook(int pairs) const;
  // The first look at or after `pairs`, or else the last one.
  int NextLook(int pairs) const;
  // With fewer, nothing can be `worse` or `better`. It may be more than `max_pairs`.
  int FewestPairsForChange() const { return looks_.fewest_for_change; }
  // A warning, if it is.
  std::optional<std::string> TooFewPairsAdvice() const;

  // Whether an inconclusive estimate lies wholly beyond the threshold, on the worse side. It is
  // then only short of the pairs that the error allowance asks for.
  static bool LooksWorse(const v1::Estimate& estimate, double threshold) {
    return estimate.verdict() == v1::INCONCLUSIVE && estimate.low() > 1 + threshold;
  }
  double threshold() const { return std::expm1(log_threshold_); }

  // From one log ratio for each pair, at most `max_pairs` of them. Leaves out `base` and
  // `candidate`.
  v1::Estimate Judge(const std::vector<double>& log_ratios) const;

 private:
  struct Looks {
    std::vector<int> counts;  // Descending.
    int fewest_for_change;
    double change_error;  // At each look.
    double same_error;
  };
  static Looks PlanLooks(int max_pairs, int cases);
  void Forecast(const std::vector<double>& log_ratios, double centre, v1::Estimate& estimate) const;

  double log_threshold_;
  Looks looks_;
  SignedRankIntervals change_intervals_;
  SignedRankIntervals same_intervals_;
};

}  // namespace bench
