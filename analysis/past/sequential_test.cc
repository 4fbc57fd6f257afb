#include "analysis/past/sequential_test.h"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <cmath>

#include "analysis/robust.h"
#include "analysis/rule.h"

namespace bench {
namespace {

// The chance that a change of exactly the threshold is called `same`.
constexpr double kMissedAtLastLook = 0.028;
constexpr int kEarliestLook = 8;
constexpr int kFewestPairsForForecast = 4;

double UpperQuantile(double tail) {
  return boost::math::quantile(boost::math::complement(boost::math::normal(), tail));
}

std::vector<int> PlanLooks(int max_pairs, double spacing) {
  std::vector<int> looks = {max_pairs};
  double look = max_pairs;
  while (std::lround(look /= spacing) >= kEarliestLook)
    looks.push_back(static_cast<int>(std::lround(look)));
  return looks;
}

}  // namespace

SequentialTest::SequentialTest(double threshold, int max_pairs, double allowance, Plan plan)
    : plan_(plan),
      log_threshold_(std::log1p(threshold)),
      looks_(PlanLooks(max_pairs, plan.look_spacing)),
      change_(SpendOnChange(allowance)),
      same_(SpendOnSame()) {}

// Only looks with enough pairs to reach their share get one.
SequentialTest::Spending SequentialTest::SpendOnChange(double allowance) const {
  const auto each_of = [&](int early) {
    return allowance * (1 - plan_.last_look_share) / std::max(early, 2);
  };
  int early = 0;
  while (early + 1 < std::ssize(looks_) &&
         SignedRankIntervals::FewestValues(each_of(early + 1)) <= looks_[early + 1]) {
    ++early;
  }
  const double last = allowance - early * each_of(early);
  return {{last, max_pairs()}, std::max(looks_[early], SignedRankIntervals::FewestValues(last))};
}

SequentialTest::Spending SequentialTest::SpendOnSame() const {
  // A true change can be missed at one end of the interval only, hence the 2.
  return {{2 * kMissedAtLastLook, max_pairs()}, looks_.back()};
}

v1::Verdict SequentialTest::Decide(double centre, const std::optional<Interval>& wide,
                                   const std::optional<Interval>& narrow) const {
  if (wide && wide->low > 0 && centre > log_threshold_) return v1::WORSE;
  if (wide && wide->high < 0 && centre < -log_threshold_) return v1::BETTER;
  const bool within = narrow && std::max(narrow->high, -narrow->low) < log_threshold_ * (1 - 1e-9);
  return within ? v1::SAME : v1::INCONCLUSIVE;
}

v1::Estimate SequentialTest::Judge(const std::vector<double>& log_ratios) const {
  v1::Estimate estimate;
  if (log_ratios.empty()) return estimate;
  const int pairs = static_cast<int>(log_ratios.size());
  std::vector<double> averages = WalshAverages(log_ratios);
  const double centre = Median(averages);
  estimate.set_ratio(std::exp(centre));

  // No stricter than an early look, so a case keeps the verdict that it stopped on.
  const auto wide = change_.last.For(pairs, averages);
  const auto narrow = same_.last.For(pairs, averages);
  estimate.set_verdict(Decide(centre, wide, narrow));

  // Show the interval that the verdict rests on.
  const bool show_wide = wide && estimate.verdict() != v1::SAME;
  if (const auto& shown = show_wide ? wide : narrow) {
    estimate.set_low(std::exp(shown->low));
    estimate.set_high(std::exp(shown->high));
    estimate.set_confidence(1 - (show_wide ? change_ : same_).last.error());
  }
  if (pairs >= kFewestPairsForForecast) Forecast(log_ratios, centre, estimate);
  return estimate;
}

// Advice from the normal approximation. No verdict depends on it.
void SequentialTest::Forecast(const std::vector<double>& log_ratios, double centre,
                              v1::Estimate& estimate) const {
  constexpr double kRankEfficiency = 0.955;
  const double noise = RobustDeviation(log_ratios);
  estimate.set_noise(std::expm1(noise));
  const double spread = noise / std::sqrt(kRankEfficiency);
  const double z_change = UpperQuantile(change_.last.error() / 2);
  if (max_pairs() >= change_.first_look) {
    estimate.set_smallest_change(
        std::expm1((z_change + UpperQuantile(0.1)) * spread / std::sqrt(max_pairs())));
  }
  if (estimate.verdict() != v1::INCONCLUSIVE) return;

  const bool beyond = std::abs(centre) > log_threshold_;
  const double z = beyond ? z_change : UpperQuantile(same_.last.error() / 2);
  const double room = beyond ? std::abs(centre) : log_threshold_ - std::abs(centre);
  const double least =
      std::max<double>(beyond ? change_.first_look : kEarliestLook,
                       static_cast<double>(log_ratios.size()) * plan_.look_spacing);
  const double needed = std::max(std::pow(z * spread / room, 2), least);
  if (needed <= kMostPairs) estimate.set_pairs_to_settle(static_cast<int>(std::ceil(needed)));
}

}  // namespace bench
