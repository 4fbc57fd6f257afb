#include "analysis/pace.h"

#include <algorithm>
#include <cmath>

#include "analysis/robust.h"

namespace bench {
namespace {

// Three steps let the trimmed mean drop a wild one.
constexpr int kStepsToTrim = 3;
constexpr double kLongStepSeconds = 0.2;
constexpr double kDeviationsInMedianSize = 1.4826;

double Squared(double value) { return value * value; }

}  // namespace

int FewestSteps(double step_seconds) {
  constexpr double kSecondsPerSide = 0.05;
  constexpr double kMostSteps = 30;
  // A long step averages its own noise.
  const double fewest = step_seconds < kLongStepSeconds ? kStepsToTrim : 1;
  return static_cast<int>(
      std::clamp(std::round(kSecondsPerSide / step_seconds), fewest, kMostSteps));
}

int StepsOfLongPair(double step_seconds) {
  return static_cast<int>(std::clamp<double>(0.4 / step_seconds, kFewestStepsOfLongPair, 22));
}

// The first misses it 1 time in 80, and the second 1 time in 7.
int StepsToMeetAStall(double step_seconds) { return step_seconds < kLongStepSeconds ? 42 : 19; }

int Pace::steps() const {
  int steps = 0;
  for (const Taken& pair : pairs_) steps += pair.steps;
  return steps;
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

int Pace::BestSteps(double step_seconds, double distance) const {
  // The least luck that a process is taken to have, since a few pairs can't rule it out.
  constexpr double kLeastLuck = 0.015;
  constexpr int kMostSteps = 60;
  if (jumps_.empty()) return kStepsToTrim;

  const double of_turn = Squared(kDeviationsInMedianSize * Median(jumps_)) / 2;
  std::vector<double> luck;
  luck.reserve(pairs_.size());
  for (const Taken& pair : pairs_)
    luck.push_back(Squared(kDeviationsInMedianSize * pair.log_ratio) - of_turn / pair.steps);
  const double of_process = std::max(Median(luck), Squared(kLeastLuck));
  const auto seconds_to_settle = [&](int steps) {
    // About the share of its most that a bet on the sign wins, with noise that is only estimated.
    const double won = -std::expm1(-0.35 * Squared(distance) / (of_process + of_turn / steps));
    return SecondsOfPair(step_seconds, steps) / std::min(won, 0.95);
  };
  int steps = 1;
  while (steps < kMostSteps && seconds_to_settle(steps + 1) < seconds_to_settle(steps)) ++steps;
  return steps;
}

}  // namespace bench
