#include "analysis/schedule.h"

#include <algorithm>
#include <cmath>

#include "analysis/failure_tally.h"

namespace bench {
namespace {

constexpr int kPairsOfCalibration = 12;

bool IsAwaited(const Measure& measure, const v1::Settings& settings) {
  return settings.awaited_measure().empty() || measure.name == settings.awaited_measure();
}

}  // namespace

Need NeedOf(const Rule3& rule, size_t index, const v1::Settings& settings) {
  const CaseSeries& series = rule.Series(index);
  if (series.pairs() >= settings.max_pairs()) return Need::kNothing;
  if (series.pairs() == 0) return Need::kVerdict;
  bool has_regressed = false;
  bool is_open = false;
  bool seems_better = false;
  for (size_t place = 0; place < series.measures().size(); ++place) {
    const Measure& measure = series.measures()[place].measure;
    const v1::Estimate estimate = rule.Judge(index, place);
    if (!estimate.has_ratio() || !IsAwaited(measure, settings)) continue;
    const auto seems = [&](v1::Verdict side) {
      return Seems(side, measure, estimate, settings.noise_threshold());
    };
    const bool is_only_cleared = estimate.verdict() == v1::CLEARED;
    if (estimate.verdict() == v1::INCONCLUSIVE && seems(v1::WORSE)) return Need::kVerdict;
    has_regressed |= estimate.verdict() == v1::WORSE;
    is_open |=
        estimate.verdict() == v1::INCONCLUSIVE || (is_only_cleared && settings.settles_both_ways());
    seems_better |= is_only_cleared && seems(v1::BETTER);
  }
  if (has_regressed) return Need::kNothing;
  if (is_open) return Need::kVerdict;
  return seems_better ? Need::kProofOfGain : Need::kNothing;
}

Schedule::Schedule(Rule3& rule, const v1::Settings& settings, bool is_calibration)
    : rule_(rule),
      settings_(settings),
      is_calibration_(is_calibration),
      cases_(rule.size()),
      budget_left_(settings.budget_seconds()) {}

bool Schedule::LooksMuchWorse(const Entry& entry) const {
  constexpr double kMuchWorse = 0.15;
  // A large change that has no verdict by then is mostly noise.
  constexpr int kMostUrgentPairs = 10;
  return !is_calibration_ && entry.pairs < kMostUrgentPairs &&
         entry.worsening > std::log1p(std::max(kMuchWorse, MarginOf(settings_)));
}

bool Schedule::OpensAllFirst() const {
  constexpr double kSecondsThatNobodyMinds = 60;
  double seconds = 0;
  int opened = 0;
  int missing = 0;
  for (const Entry& entry : cases_) {
    if (entry.pairs > 0) seconds += entry.seconds / entry.pairs;
    opened += entry.pairs > 0 ? 1 : 0;
    missing += entry.pairs == 0 && entry.need != Need::kNothing ? 1 : 0;
  }
  return seconds * missing <= opened * std::min(kSecondsThatNobodyMinds, budget_left_ / 2);
}

std::pair<int, double> Schedule::Rank(const Entry& entry, bool opens_all_first,
                                      double worst) const {
  // No other case is likely to be worse than this.
  constexpr double kTimesWorseThatWaitsForNothing = 10;
  // People wait for regressions, so a case that may have one counts as so many times cheaper.
  constexpr double kInterest = 4;
  constexpr double kAboutAsBad = 0.6;
  constexpr double kMostOfBudgetForLesserRegression = 0.25;
  if (is_calibration_) return {0, entry.pairs};
  if (entry.pairs == 0) return {entry.goes_first ? 1 : 2, 0};
  const double seconds_left =
      entry.seconds / entry.pairs * std::max(entry.expected_pairs - entry.pairs, 1);
  const bool would_starve_others = entry.worsening <= worst_regression_ &&
                                   seconds_left > kMostOfBudgetForLesserRegression * budget_left_;
  if (LooksMuchWorse(entry) && !would_starve_others) {
    const bool waits = opens_all_first && !entry.goes_first &&
                       entry.worsening < std::log(kTimesWorseThatWaitsForNothing);
    // Of those that look about as bad, the first has drawn most of the allowance, and gives it
    // back.
    return {waits ? 3 : 0, entry.worsening > kAboutAsBad * worst ? -worst : -entry.worsening};
  }
  const bool is_of_interest =
      entry.goes_first || entry.worsening > std::log1p(settings_.noise_threshold());
  return {entry.need == Need::kVerdict ? 4 : 5,
          is_of_interest ? seconds_left / kInterest : seconds_left};
}

std::optional<size_t> Schedule::Next() const {
  if (budget_left_ <= 0) return std::nullopt;
  std::optional<std::pair<std::pair<int, double>, size_t>> best;
  const bool opens_all_first = OpensAllFirst();
  double worst = 0;
  for (const Entry& entry : cases_) {
    if (entry.need != Need::kNothing && LooksMuchWorse(entry))
      worst = std::max(worst, entry.worsening);
  }
  for (size_t index = 0; index < cases_.size(); ++index) {
    if (!IsOpen(index)) continue;
    const std::pair ranked(Rank(cases_[index], opens_all_first, worst), index);
    best = std::min(best.value_or(ranked), ranked);
  }
  return best ? std::optional(best->second) : std::nullopt;
}

int Schedule::StepsFor(size_t index, double step_seconds) const {
  const Entry& entry = cases_[index];
  if (entry.pairs == 0) return 1;
  const auto is_affordable = [&](int steps, double pairs) {
    return entry.pace.SecondsOfPair(step_seconds, steps) * pairs <= budget_left_;
  };
  const bool has_stalls = rule_.StallsOf(rule_.Series(index).time()).has_value();
  // A large change lacks pairs, and not precision.
  if (LooksMuchWorse(entry) && !has_stalls) return 1;
  int steps = entry.pace.BestSteps(step_seconds, DistanceToSettle(entry));
  while (steps > 1 && !is_affordable(steps, 4 * Rule3::kFewestPairs)) --steps;
  if (is_calibration_ || (entry.has_had_long_pair && !has_stalls)) return steps;

  const auto as_room_allows = [&](int more) {
    return is_affordable(more, 2.0 * static_cast<double>(OpenCases())) ? std::max(steps, more)
                                                                       : steps;
  };
  const int long_pair = StepsOfLongPair(step_seconds);
  const int missing = StepsToMeetAStall(step_seconds) - entry.pace.steps();
  // The last pair before a case could be cleared is the long one. The steps that are due anyway
  // make the pairs before it quieter.
  const int short_pairs = Rule3::kFewestPairs - 1 - entry.pairs;
  if (short_pairs > 0) return as_room_allows((missing - long_pair) / short_pairs);
  const int for_suspicion = has_stalls ? StepsToMeetAStall(step_seconds) / 2 : 0;
  return as_room_allows(std::max({long_pair, missing, for_suspicion}));
}

double Schedule::DistanceToSettle(const Entry& entry) const {
  const double threshold = std::log1p(settings_.noise_threshold());
  if (is_calibration_ || settings_.settles_both_ways()) return threshold;
  if (entry.worsening > threshold || entry.need == Need::kProofOfGain)
    return std::max(entry.worsening, threshold);
  return std::max(std::log1p(MarginOf(settings_)) - entry.worsening / 2, threshold);
}

void Schedule::Record(size_t index, const v1::Pair& pair, double seconds,
                      const v1::Failures& failures) {
  Entry& entry = cases_[index];
  rule_.Add(index, pair);
  entry.pace.Add(pair, seconds);
  entry.seconds += seconds;
  entry.pairs = Pairs(index);
  entry.has_had_long_pair |=
      entry.pairs >= Rule3::kFewestPairs && pair.base().samples_size() >= kFewestStepsOfLongPair;
  if (is_calibration_) {
    entry.expected_pairs = std::min(kPairsOfCalibration, settings_.max_pairs());
    if (entry.pairs >= entry.expected_pairs) Drop(index);
    return;
  }
  entry.need = NeedsMoreTries(failures) && entry.pairs < settings_.max_pairs()
                   ? Need::kVerdict
                   : NeedOf(rule_, index, settings_);
  entry.worsening = 0;
  entry.expected_pairs = entry.pairs + 1;
  for (size_t place = 0; const MeasureSeries& one : rule_.Series(index).measures()) {
    const v1::Estimate estimate = rule_.Judge(index, place++);
    if (!estimate.has_ratio() || !IsAwaited(one.measure, settings_)) continue;
    const double worsening =
        Seems(v1::WORSE, one.measure, estimate, 0) ? std::abs(std::log(estimate.ratio())) : 0;
    if (estimate.verdict() == v1::WORSE) worst_regression_ = std::max(worst_regression_, worsening);
    if (estimate.verdict() != v1::INCONCLUSIVE) continue;
    entry.worsening = std::max(entry.worsening, worsening);
    const int needed = estimate.has_pairs_to_settle() ? estimate.pairs_to_settle() : kMostPairs;
    // A forecast from a few wild pairs must not keep the case from the pairs that would correct it.
    const int most = std::min(settings_.max_pairs(), Rule3::kFewestPairs + 3 * entry.pairs);
    entry.expected_pairs = std::max(entry.expected_pairs, std::min(needed, most));
  }
}

size_t Schedule::OpenCases() const {
  return cases_.size() - std::ranges::count(cases_, Need::kNothing, &Entry::need);
}

std::optional<double> Schedule::SecondsLeft() const {
  double seconds = 0;
  int pairs = 0;
  for (const Entry& entry : cases_) {
    seconds += entry.seconds;
    pairs += entry.pairs;
  }
  if (pairs == 0) return std::nullopt;
  double left = 0;
  for (const Entry& entry : cases_) {
    const double each = entry.pairs > 0 ? entry.seconds / entry.pairs : seconds / pairs;
    if (entry.need != Need::kNothing) left += each * (entry.expected_pairs - entry.pairs);
  }
  return std::clamp(budget_left_, 0.0, left);
}

}  // namespace bench
