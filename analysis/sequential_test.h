// Verdicts on log ratios, one for each pair, that may be looked at while they come in
// (docs/verdicts.md). Stored jobs must verify for ever, so no result of this may change.
#pragma once

#include <optional>
#include <vector>

#include "analysis/signed_rank.h"
#include "proto/report.pb.h"

namespace bench {

inline constexpr int kMostPairs = 500;

// A rise is `worse`. There are at most `max_pairs` values.
class SequentialTest {
 public:
  struct Plan {
    double look_spacing;     // The ratio of one look's pairs to those of the look before.
    double last_look_share;  // Of the allowance. The noisiest cases are decided there.
  };

  // `allowance` is the chance of a `worse` or `better` for equal builds, over all looks together.
  SequentialTest(double threshold, int max_pairs, double allowance, Plan plan);

  // A look is a number of pairs at which a case may stop because of its values. This is the first
  // at or after `pairs`, or else the last one.
  int NextLook(int pairs) const;
  // The first look that can give `worse` or `better`. It may be beyond `max_pairs`.
  int FewestPairsForChange() const { return change_.first_look; }

  // Whether this is a look, with a verdict clear enough to stop early on.
  bool AllowsStop(const std::vector<double>& log_ratios) const;
  // For a case that was allowed to stop, or ran out of pairs or budget. Leaves out `base` and
  // `candidate`.
  v1::Estimate Judge(const std::vector<double>& log_ratios) const;

 private:
  // How one kind of verdict spends its allowance.
  struct Spending {
    SignedRankIntervals early;  // At each look from `first_look` on, but the last.
    SignedRankIntervals last;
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
