#include "analysis/pace.h"

#include <algorithm>
#include <cmath>

#include "analysis/robust.h"

namespace bench {
namespace {

// Three steps let the trimmed mean drop a wild one.
constexpr int kStepsToTrim = 3;
constexpr double kDeviationsInMedianSize = 1.4826;

double Squared(double value) { return value * value; }

}  // namespace

int StepsPerPair(double step_seconds, bool is_long) {
  constexpr double kSecondsPerSide = 0.2;
  constexpr double kMostSteps = 30;
  // A long step averages its own noise.
  double fewest = step_seconds < kSecondsPerSide ? kStepsToTrim : 1;
  if (is_long) fewest = step_seconds < kSecondsPerSide ? 22 : kFewestStepsOfLongPair;
  return static_cast<int>(
      std::clamp(std::round(kSecondsPerSide / step_seconds), fewest, kMostSteps));
}

void Pace::Add(const v1::Pair& pair, double seconds) {
  std::vector<double> turns;
  for (int i = 0; i < std::min(pair.base().samples_size(), pair.candidate().samples_size()); ++i) {
    turns.push_back(
        std::log(pair.candidate().samples(i).elapsed_ms() / pair.base().samples(i).elapsed_ms()));
    if (i > 0) jumps_.push_back(std::abs(turns[i] - turns[i - 1]));
  }
  if (!turns.empty())
    pairs_.push_back({static_cast<int>(turns.size()), seconds, TrimmedMean(turns)});
}

double Pace::OverheadSeconds(double step_seconds) const {
  double least = INFINITY;
  for (const Taken& pair : pairs_)
    least = std::min(least, pair.seconds - 2 * pair.steps * step_seconds);
  return std::max(least, 0.0);
}

double Pace::SecondsOfPair(double step_seconds, int steps) const {
  return OverheadSeconds(step_seconds) + 2 * steps * step_seconds;
}

int Pace::BestSteps(double step_seconds) const {
  // With no more noise than this in a pair, a verdict takes about the fewest pairs that any can.
  constexpr double kQuietPair = 0.03;
  // The least luck that a process is taken to have, since a few pairs can't rule it out.
  constexpr double kLeastLuck = 0.015;
  constexpr double kMostSteps = 60;
  if (jumps_.empty()) return kStepsToTrim;

  const double of_turn = Squared(kDeviationsInMedianSize * Median(jumps_)) / 2;
  std::vector<double> luck;
  luck.reserve(pairs_.size());
  for (const Taken& pair : pairs_)
    luck.push_back(Squared(kDeviationsInMedianSize * pair.log_ratio) - of_turn / pair.steps);
  const double of_process = std::max(Median(luck), Squared(kLeastLuck));
  // Beyond this, a step buys less precision than its time would in a fresh process.
  const double worthwhile =
      std::sqrt(OverheadSeconds(step_seconds) / (2 * step_seconds) * of_turn / of_process);
  const double enough = of_turn / Squared(kQuietPair);
  return static_cast<int>(std::ceil(std::clamp(std::min(worthwhile, enough), 1.0, kMostSteps)));
}

}  // namespace bench
