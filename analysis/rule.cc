#include "analysis/rule.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <cmath>

#include "analysis/robust.h"

namespace bench {
namespace {

// The chance that a whole report of equal builds has any `worse` or `better`.
constexpr double kFalseAlarms = 0.01;
constexpr int kMeasures = 2;  // Time and memory.
// The chance that a change of exactly the threshold is called `same`.
constexpr double kMissedAtThreshold = 0.045;
constexpr double kLookSpacing = 1.25;
// Looks at that spacing share most of their pairs, so each further one adds only this part of its
// own chance to err. Used for `same` alone, and checked in verdict_quality_test.cc.
constexpr double kAddedByEachLook = 0.45;
constexpr int kFewestPairsForSame = 8;
constexpr int kFewestPairsForForecast = 4;

double UpperQuantile(double tail) {
  return boost::math::quantile(boost::math::complement(boost::math::normal(), tail));
}

int EarlierLook(int pairs) { return static_cast<int>(std::lround(pairs / kLookSpacing)); }

}  // namespace

Rule::Looks Rule::PlanLooks(int max_pairs, int cases) {
  const double allowance = kFalseAlarms / (std::max(cases, 1) * kMeasures);
  Looks looks{.counts = {max_pairs}};
  const auto count = [&] { return static_cast<double>(looks.counts.size()); };
  while (true) {
    const int feasible = SignedRankIntervals::FewestValues(allowance / (count() + 1));
    const int look = std::max(EarlierLook(looks.counts.back()), feasible);
    if (look >= looks.counts.back()) break;
    looks.counts.push_back(look);
  }
  looks.change_error = allowance / count();
  looks.fewest_for_change =
      std::max(looks.counts.back(), SignedRankIntervals::FewestValues(looks.change_error));
  // Earlier looks can only find `same`, so they take nothing from the allowance.
  while (EarlierLook(looks.counts.back()) >= kFewestPairsForSame) {
    looks.counts.push_back(EarlierLook(looks.counts.back()));
  }
  // A true change can be missed at one end of the interval only, hence the 2.
  looks.same_error = 2 * kMissedAtThreshold / (1 + kAddedByEachLook * (count() - 1));
  return looks;
}

Rule::Rule(double threshold, int max_pairs, int cases)
    : log_threshold_(std::log1p(threshold)),
      looks_(PlanLooks(max_pairs, cases)),
      change_intervals_(looks_.change_error, max_pairs),
      same_intervals_(looks_.same_error, max_pairs) {}

bool Rule::IsLook(int pairs) const { return NextLook(pairs) == pairs; }

int Rule::NextLook(int pairs) const {
  const auto look = std::find_if(looks_.counts.rbegin(), looks_.counts.rend(),
                                 [&](int count) { return count >= pairs; });
  return look == looks_.counts.rend() ? max_pairs() : *look;
}

std::optional<std::string> Rule::TooFewPairsAdvice() const {
  if (max_pairs() >= FewestPairsForChange()) return std::nullopt;
  return fmt::format(
      "No case could be worse or better in so few pairs. Use --max-pairs {} or more.",
      FewestPairsForChange());
}

v1::Estimate Rule::Judge(const std::vector<double>& log_ratios) const {
  v1::Estimate estimate;
  if (log_ratios.empty()) return estimate;
  const int pairs = static_cast<int>(log_ratios.size());
  std::vector<double> averages = WalshAverages(log_ratios);
  const double centre = Median(averages);
  estimate.set_ratio(std::exp(centre));

  const auto narrow = same_intervals_.For(pairs, averages);
  const auto wide =
      pairs >= looks_.fewest_for_change ? change_intervals_.For(pairs, averages) : std::nullopt;
  if (wide && wide->low > 0 && centre > log_threshold_) {
    estimate.set_verdict(v1::WORSE);
  } else if (wide && wide->high < 0 && centre < -log_threshold_) {
    estimate.set_verdict(v1::BETTER);
  } else if (narrow && std::max(narrow->high, -narrow->low) < log_threshold_ * (1 - 1e-9)) {
    estimate.set_verdict(v1::SAME);
  }

  // Show the interval that the verdict rests on.
  const bool show_wide = wide && estimate.verdict() != v1::SAME;
  if (const auto& shown = show_wide ? wide : narrow) {
    estimate.set_low(std::exp(shown->low));
    estimate.set_high(std::exp(shown->high));
    estimate.set_confidence(1 - (show_wide ? change_intervals_ : same_intervals_).error());
  }
  if (pairs >= kFewestPairsForForecast) Forecast(log_ratios, centre, estimate);
  return estimate;
}

// Advice from the normal approximation. No verdict depends on it.
void Rule::Forecast(const std::vector<double>& log_ratios, double centre,
                    v1::Estimate& estimate) const {
  constexpr double kRankEfficiency = 0.955;
  const double noise = RobustDeviation(log_ratios);
  estimate.set_noise(std::expm1(noise));
  const double spread = noise / std::sqrt(kRankEfficiency);
  const double z_change = UpperQuantile(looks_.change_error / 2);
  if (max_pairs() >= looks_.fewest_for_change) {
    estimate.set_smallest_change(
        std::expm1((z_change + UpperQuantile(0.1)) * spread / std::sqrt(max_pairs())));
  }
  if (estimate.verdict() != v1::INCONCLUSIVE) return;

  const bool beyond = std::abs(centre) > log_threshold_;
  const double z = beyond ? z_change : UpperQuantile(looks_.same_error / 2);
  const double room = beyond ? std::abs(centre) : log_threshold_ - std::abs(centre);
  const double least = std::max<double>(beyond ? looks_.fewest_for_change : kFewestPairsForSame,
                                        static_cast<double>(log_ratios.size()) * kLookSpacing);
  const double needed = std::max(std::pow(z * spread / room, 2), least);
  if (needed <= kMostPairs) estimate.set_pairs_to_settle(static_cast<int>(std::ceil(needed)));
}

}  // namespace bench
