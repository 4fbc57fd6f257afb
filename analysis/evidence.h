// What the pairs of one series show, as the winnings of bets against claims about it
// (docs/statistics.md). If a claim is true, each bet against it is at best fair, so a stake ever
// grows n-fold with a chance of at most 1 in n. That holds whenever measuring stops, or goes on.
#pragma once

#include <vector>

namespace bench {

// Values are log ratios, signed so that more is worse.
class Evidence {
 public:
  // The log of what a stake of 1 has become.
  struct Winnings {
    double now = 0;
    double best = 0;
  };
  // A bound is proved once the stake against it has grown 20-fold.
  static constexpr double kToProveBound = 2.995732273553991;

  // With `counts_wild_pairs`, the centre is a mean, and not a trimmed one.
  Evidence(double threshold, double margin, bool counts_wild_pairs)
      : threshold_(threshold), margin_(margin), counts_wild_pairs_(counts_wild_pairs) {}

  // `error` is the pair's standard error by its own turns, or 0.
  void Add(double value, double error);

  int pairs() const { return static_cast<int>(values_.size()); }
  double centre() const { return centre_; }
  // The standard deviation of one pair, with the wildest pulled in. Needs two pairs.
  double noise() const;

  const Winnings& for_worse() const { return for_worse_; }
  const Winnings& for_better() const { return for_better_; }
  const Winnings& for_below_margin() const { return for_below_margin_; }
  const Winnings& for_below_threshold() const { return for_below_threshold_; }
  // That it is not better by the threshold.
  const Winnings& for_above_threshold() const { return for_above_threshold_; }

  // Forecasts, on which no verdict depends. The first is what a pair wins on average against a
  // claim that is `distance` from the truth.
  double WinningsOfPair(double distance, bool is_change) const;
  // The least change at which so many pairs win that much 9 times in 10. Infinite if none does.
  double SmallestChange(int pairs, double winnings) const;

 private:
  double threshold_;
  double margin_;
  bool counts_wild_pairs_;
  std::vector<double> values_;
  double centre_ = 0;
  double squares_ = 0;  // Of the distances from the centre, as `noise` takes them.
  Winnings for_worse_;
  Winnings for_better_;
  Winnings for_below_margin_;
  Winnings for_below_threshold_;
  Winnings for_above_threshold_;
};

}  // namespace bench
