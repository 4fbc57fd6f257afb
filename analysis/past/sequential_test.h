// Verdicts on log ratios, one for each pair, that may be looked at while they come in.
// Rules 1 and 2 use Wilcoxon's interval at fixed looks.
#pragma once

#include <optional>
#include <vector>

#include "analysis/past/signed_rank.h"
#include "proto/report.pb.h"

namespace bench {

// A rise is `worse`. There are at most `max_pairs` values.
class SequentialTest {
 public:
  struct Plan {
    double look_spacing;     // The ratio of one look's pairs to those of the look before.
    double last_look_share;  // Of the allowance. The noisiest cases are decided there.
  };

  // `allowance` is the chance of a `worse` or `better` for equal builds, over all looks together.
  SequentialTest(double threshold, int max_pairs, double allowance, Plan plan);

  // The first look that can give `worse` or `better`. A look is a number of pairs at which a case
  // could stop. It may be beyond `max_pairs`.
  int FewestPairsForChange() const { return change_.first_look; }

  // Leaves out `base` and `candidate`.
  v1::Estimate Judge(const std::vector<double>& log_ratios) const;

 private:
  // How one kind of verdict spends its allowance.
  struct Spending {
    SignedRankIntervals last;  // What the last look has.
    int first_look;
  };
  int max_pairs() const { return looks_.front(); }
  Spending SpendOnChange(double allowance) const;
  Spending SpendOnSame() const;
  v1::Verdict Decide(double centre, const std::optional<Interval>& wide,
                     const std::optional<Interval>& narrow) const;
  void Forecast(const std::vector<double>& log_ratios, double centre, v1::Estimate& estimate) const;

  Plan plan_;
  double log_threshold_;
  std::vector<int> looks_;  // Descending.
  Spending change_;
  Spending same_;
};

}  // namespace bench
