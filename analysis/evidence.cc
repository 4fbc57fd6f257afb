#include "analysis/evidence.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "analysis/robust.h"

namespace bench {
namespace {

// No bet stakes all, so that one wild pair can't end a series.
constexpr double kMostOnSign = 0.95;
constexpr double kMostOnSize = 0.98;
// A smaller log ratio may be steady for a reason that has no side, such as who goes first in a
// turn.
constexpr double kLeastSizeToBetOn = 0.15;
constexpr double kLeastVariance = 1e-6;

// The factor by which a stake grows. `distance` is that of the pair from the claim. If the claim is
// true, it is as likely as its negative, so this is fair for any `expected` and `variance`. It wins
// most if the pairs are normal with that mean and variance.
double BetOnSign(double distance, double expected, double variance) {
  return 1 + kMostOnSign * std::tanh(distance * expected / variance);
}

// That the log ratio is as large as `expected` again. For the difference of two independent and
// like draws, the mean of this cosine is a square, and so never negative: luck in processes, of any
// shape, can't win it on average.
double BetOnSize(double value, double expected, double variance) {
  const double frequency = std::numbers::pi / expected;
  const double odds = std::exp(-frequency * frequency * variance / 2);
  return 1 - kMostOnSize * 2 * odds / (1 + odds * odds) * std::cos(frequency * value);
}

void Win(double factor, Evidence::Winnings& winnings) {
  winnings.now += std::log(factor);
  winnings.best = std::max(winnings.best, winnings.now);
}

double SquaresAround(double centre, const std::vector<double>& values) {
  constexpr double kMedianDistancesInWild = 4.5;
  constexpr double kNeverWild = 0.01;
  std::vector<double> distances(values.size());
  std::ranges::transform(values, distances.begin(),
                         [&](double value) { return std::abs(value - centre); });
  const double wild = kMedianDistancesInWild * Median(distances) + kNeverWild;
  double squares = 0;
  for (const double distance : distances) squares += std::pow(std::min(distance, wild), 2);
  return squares;
}

}  // namespace

void Evidence::Add(double value, double error) {
  // A bet may know the earlier pairs. One on the sign may also know what a swap of this pair's
  // sides would leave the same.
  const double earlier = pairs();
  const double variance = (squares_ + error * error) / std::max(earlier, 1.0) + kLeastVariance;

  for (const auto& [sign, winnings] : {std::pair{1, &for_worse_}, {-1, &for_better_}}) {
    const double seen = earlier == 0 ? std::abs(value) : sign * centre_;
    double factor = BetOnSign(sign * value, std::max(seen, 1.5 * threshold_), variance);
    if (earlier > 0 && seen > kLeastSizeToBetOn)
      factor *= BetOnSize(value, seen, squares_ / earlier + std::pow(seen / 10, 2));
    Win(factor, *winnings);
  }
  // Most cases are unchanged, so these count two pairs more that show no change.
  const double guess = centre_ * earlier / (earlier + 2);
  const auto bet_on_bound = [&](int sign, double bound, Winnings& winnings) {
    const double expected = std::max(bound - sign * guess, bound / 2);
    Win(BetOnSign(bound - sign * value, expected, variance), winnings);
  };
  bet_on_bound(1, margin_, for_below_margin_);
  bet_on_bound(1, threshold_, for_below_threshold_);
  bet_on_bound(-1, threshold_, for_above_threshold_);

  values_.push_back(value);
  centre_ = counts_wild_pairs_ ? Mean(values_) : TrimmedMean(values_);
  squares_ = SquaresAround(centre_, values_);
}

double Evidence::noise() const { return std::sqrt(squares_ / (pairs() - 1)); }

double Evidence::WinningsOfPair(double distance, bool is_change) const {
  const double variance = (pairs() < 2 ? 0 : std::pow(noise(), 2)) + kLeastVariance;
  const double most = std::log1p(kMostOnSign) * (is_change && distance > kLeastSizeToBetOn ? 2 : 1);
  return std::min(0.5 * std::log1p(distance * distance / variance), 0.95 * most);
}

double Evidence::SmallestChange(int pairs, double winnings) const {
  // Winnings of mean m have a variance of about 2m, and this solves m - 1.28 * sqrt(2m) = winnings.
  constexpr double kHalfSpread = 0.905;
  const double of_pair =
      std::pow(kHalfSpread + std::sqrt(kHalfSpread * kHalfSpread + winnings), 2) / pairs;
  const double change = noise() * std::sqrt(std::expm1(2 * of_pair));
  const double most = std::log1p(kMostOnSign) * pairs;
  if (winnings > 2 * most) return INFINITY;
  return winnings > most ? std::max(change, kLeastSizeToBetOn) : change;
}

}  // namespace bench
