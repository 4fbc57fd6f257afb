#include "analysis/schedule.h"

#include <algorithm>
#include <cmath>

#include "analysis/plain_change.h"

namespace bench {
namespace {

constexpr int kPairsToShowNoise = PlainChanges::kFewestPairs - 1;

// For a plain change to show before the other cases have had theirs.
bool HasPairsToSpare(const Rule& rule) { return rule.terms().max_pairs >= 10; }

}  // namespace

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

bool Schedule::OpensAllFirst() const {
  constexpr double kSecondsThatNobodyMinds = 60;
  double seconds = 0;
  int taken = 0;
  int missing = 0;
  for (const Entry& entry : cases_) {
    seconds += entry.seconds;
    taken += entry.series.pairs();
    if (entry.open) missing += std::max(kPairsToShowNoise - entry.series.pairs(), 0);
  }
  return !HasPairsToSpare(rule_) ||
         seconds * missing <= taken * std::min(kSecondsThatNobodyMinds, budget_left_ / 2);
}

std::pair<int, double> Schedule::Rank(const Entry& entry, bool opens_all_first) const {
  // A first pair can miss a large change, and a second seldom does too.
  constexpr int kOpeningPairs = 2;
  constexpr int kOpeningPairsOfFirstCases = 4;
  // People wait for regressions, so a case that may have one counts as so many times cheaper.
  constexpr double kInterest = 4;
  const int pairs = entry.series.pairs();
  if (!to_settle_) return {0, pairs};
  const bool goes_first = entry.goes_first && (HasPairsToSpare(rule_) || pairs < kPairsToShowNoise);
  const bool goes_on = IsUrgent(entry) && !WouldStarveOthers(entry);
  if (goes_on && (goes_first || !opens_all_first)) return {0, -entry.worsening};
  if (goes_first && pairs < kOpeningPairsOfFirstCases) return {1, pairs};
  if (pairs < (opens_all_first ? kPairsToShowNoise : kOpeningPairs)) return {2, pairs};
  if (goes_on) return {3, -entry.worsening};
  const double seconds_left = entry.seconds / pairs * std::max(entry.expected_pairs - pairs, 1);
  const bool is_of_interest =
      entry.goes_first || entry.worsening > std::log1p(rule_.terms().threshold);
  return {entry.time_is_settled ? 5 : 4, is_of_interest ? seconds_left / kInterest : seconds_left};
}

std::optional<size_t> Schedule::Next() const {
  std::optional<std::pair<std::pair<int, double>, size_t>> best;
  const bool opens_all_first = OpensAllFirst();
  for (size_t index = 0; index < cases_.size(); ++index) {
    if (!cases_[index].open || (budget_left_ <= 0 && Pairs(index) > 0)) continue;
    const std::pair ranked(Rank(cases_[index], opens_all_first), index);
    best = std::min(best.value_or(ranked), ranked);
  }
  return best ? std::optional(best->second) : std::nullopt;
}

int Schedule::StepsFor(size_t index, double step_seconds) const {
  const Entry& entry = cases_[index];
  if (Pairs(index) == 0) return 1;
  const auto is_affordable = [&](int steps, double pairs) {
    return entry.pace.SecondsOfPair(step_seconds, steps) * pairs <= budget_left_;
  };
  // A clear change lacks pairs, and not precision.
  int steps = IsUrgent(entry) ? 1 : entry.pace.BestSteps(step_seconds);
  while (steps > 1 && !is_affordable(steps, 2.0 * rule_.FewestPairsForChange())) --steps;
  const int long_pair = StepsPerPair(step_seconds, /*is_long=*/true);
  const bool is_long = to_settle_ && rule_.WantsLongPair(entry.series) &&
                       is_affordable(long_pair, 2.0 * static_cast<double>(OpenCases()));
  return is_long ? std::max(steps, long_pair) : steps;
}

void Schedule::Record(size_t index, const v1::Pair& pair, double seconds, bool stays_open) {
  Entry& entry = cases_[index];
  rule_.Add(pair, entry.series);
  entry.pace.Add(pair, seconds);
  entry.seconds += seconds;
  entry.worsening = Worsening(entry.series);
  entry.expected_pairs = ExpectedPairs(entry.series);
  entry.open = to_settle_ ? !rule_.IsFinished(entry.series) : Pairs(index) < entry.expected_pairs;
  entry.open |= stays_open && Pairs(index) < rule_.terms().max_pairs;
  entry.time_is_settled = to_settle_ && rule_.AllowsStop(entry.series.time());
  for (const MeasureSeries& one : entry.series.measures())
    has_regression_ |= !entry.open && rule_.Judge(one, entry.series).verdict() == v1::WORSE;
  budget_left_ -= seconds;
}

double Schedule::Worsening(const CaseSeries& series) const {
  double worst = 0;
  for (const MeasureSeries& one : series.measures()) {
    const v1::Estimate estimate = rule_.Judge(one, series);
    if (estimate.has_ratio() && one.measure.VerdictOn(estimate.ratio() > 1) == v1::WORSE)
      worst = std::max(worst, std::abs(std::log(estimate.ratio())));
  }
  return worst;
}

bool Schedule::IsUrgent(const Entry& entry) const {
  constexpr double kClearChange = 0.12;
  return to_settle_ && entry.series.pairs() < rule_.FewestPairsForChange() &&
         entry.worsening > std::log1p(std::max(kClearChange, 2 * rule_.terms().threshold));
}

bool Schedule::WouldStarveOthers(const Entry& entry) const {
  constexpr double kLargestShare = 0.25;
  const int pairs = entry.series.pairs();
  const int missing = rule_.FewestPairsForChange() - pairs;
  return has_regression_ && entry.seconds * missing > pairs * kLargestShare * budget_left_;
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
