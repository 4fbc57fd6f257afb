// Wilcoxon's exact interval for the centre of a sample. It assumes only that each value is
// symmetric about that centre, which the random order within a pair makes true of equal builds.
// Ties make it more cautious, never less.
#pragma once

#include <optional>
#include <vector>

namespace bench {

struct Interval {
  double low;
  double high;
};

// The means of all pairs of values, a value with itself included. Their median is the estimate.
std::vector<double> WalshAverages(const std::vector<double>& values);

// Two-sided intervals that miss the centre with a chance of at most `error`.
class SignedRankIntervals {
 public:
  SignedRankIntervals(double error, int max_values);

  // The fewest values that give such an interval.
  static int FewestValues(double error);

  double error() const { return error_; }
  // From the Walsh averages of `count` values, which it reorders. Nothing if they are too few.
  std::optional<Interval> For(int count, std::vector<double>& averages) const;

 private:
  double error_;
  std::vector<int> skipped_;  // By count: averages left out at each end, or -1.
};

}  // namespace bench
