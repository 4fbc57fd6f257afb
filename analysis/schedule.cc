#include "analysis/schedule.h"

#include <algorithm>
#include <cmath>

namespace bench {

int StepsPerPair(double step_seconds, bool is_long) {
  constexpr double kSecondsPerSide = 0.2;
  constexpr double kMostSteps = 30;
  // Three steps let the trimmed mean drop a wild one. A long step averages its own noise.
  double fewest = step_seconds < kSecondsPerSide ? 3 : 1;
  if (is_long) fewest = step_seconds < kSecondsPerSide / 2 ? 20 : 11;
  return static_cast<int>(
      std::clamp(std::round(kSecondsPerSide / step_seconds), fewest, kMostSteps));
}

std::vector<bool> DrawTurnOrder(int turns, std::mt19937_64& random) {
  std::vector<bool> base_first(turns);
  const int odd_turn = std::bernoulli_distribution()(random) ? turns % 2 : 0;
  std::fill_n(base_first.begin(), turns / 2 + odd_turn, true);
  std::shuffle(base_first.begin(), base_first.end(), random);
  return base_first;
}

Schedule::Schedule(Rule& rule, const std::vector<v1::Case>& cases, double budget_seconds,
                   bool to_settle)
    : rule_(rule), budget_left_(budget_seconds), to_settle_(to_settle) {
  for (const v1::Case& listed : cases) {
    Entry& entry = cases_.emplace_back(rule.NewSeries(listed));
    entry.expected_pairs = ExpectedPairs(entry.series);
  }
}

std::optional<size_t> Schedule::Next() {
  if (urgent_ && cases_[*urgent_].open && budget_left_ > 0) return urgent_;
  for (const bool skip_settled_times : {true, false}) {
    for (size_t tried = 0; tried < cases_.size(); ++tried) {
      const size_t index = next_++ % cases_.size();
      if (skip_settled_times && cases_[index].time_is_settled) continue;
      if (cases_[index].open && (budget_left_ > 0 || Pairs(index) == 0)) return index;
    }
  }
  return std::nullopt;
}

bool Schedule::WantsLongPair(size_t index, double step_seconds) const {
  const double seconds = 2 * step_seconds * StepsPerPair(step_seconds, /*is_long=*/true);
  return to_settle_ && rule_.WantsLongPair(cases_[index].series) &&
         2 * seconds * static_cast<double>(OpenCases()) <= budget_left_;
}

void Schedule::Record(size_t index, const v1::Pair& pair, double seconds, bool stays_open) {
  Entry& entry = cases_[index];
  rule_.Add(pair, entry.series);
  entry.seconds += seconds;
  entry.expected_pairs = ExpectedPairs(entry.series);
  entry.open = to_settle_ ? !rule_.IsFinished(entry.series) : Pairs(index) < entry.expected_pairs;
  entry.open |= stays_open && Pairs(index) < rule_.terms().max_pairs;
  entry.time_is_settled = to_settle_ && rule_.AllowsStop(entry.series.time());
  budget_left_ -= seconds;
  urgent_ = IsUrgent(entry) ? std::optional(index) : std::nullopt;
}

bool Schedule::IsUrgent(const Entry& entry) const {
  const int decisive = rule_.FewestPairsForChange();
  const auto looks_worse = [&](const MeasureSeries& one) {
    return LooksWorse(one.measure, rule_.Judge(one, entry.series), rule_.terms().threshold);
  };
  if (!to_settle_ || entry.series.pairs() >= decisive ||
      std::ranges::none_of(entry.series.measures(), looks_worse)) {
    return false;
  }
  double needed = 0;
  for (const Entry& other : cases_) {
    const int done = other.series.pairs();
    if (other.open && done > 0) needed += other.seconds / done * std::max(decisive - done, 0);
  }
  return needed > budget_left_;
}

int Schedule::ExpectedPairs(const CaseSeries& series) const {
  const int first_decisive_look = rule_.NextLook(rule_.FewestPairsForChange());
  if (!to_settle_) return first_decisive_look;
  int expected = series.pairs() + 1;
  for (const MeasureSeries& one : series.measures()) {
    const v1::Estimate estimate = rule_.Judge(one, series);
    if (estimate.verdict() != v1::INCONCLUSIVE) continue;
    int needed = estimate.has_noise() ? rule_.terms().max_pairs : first_decisive_look;
    if (estimate.has_pairs_to_settle()) needed = estimate.pairs_to_settle();
    expected = std::max(expected, needed);
  }
  return rule_.NextLook(expected);
}

size_t Schedule::OpenCases() const { return std::ranges::count(cases_, true, &Entry::open); }

std::optional<double> Schedule::SecondsLeft() const {
  double seconds = 0;
  int pairs = 0;
  for (const Entry& entry : cases_) {
    seconds += entry.seconds;
    pairs += entry.series.pairs();
  }
  if (pairs == 0) return std::nullopt;
  double left = 0;
  for (const Entry& entry : cases_) {
    const int done = entry.series.pairs();
    const double each = done > 0 ? entry.seconds / done : seconds / pairs;
    if (entry.open) left += each * (entry.expected_pairs - done);
  }
  return std::clamp(budget_left_, 0.0, left);
}

}  // namespace bench
