#include "analysis/rule_3.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "analysis/robust.h"

namespace bench {
namespace {

// Against 1 for each other series of the case. Time is by far the noisiest.
constexpr double kWeightOfTime = 6;
constexpr double kConfidence = 0.95;
// So that an estimate of exactly the threshold falls on one side of it, whatever the rounding.
constexpr double kRounding = 1e-9;

int SignOf(const Measure& measure) {
  return measure.VerdictOn(/*rise=*/true) == v1::WORSE ? 1 : -1;
}

bool IsProved(const Evidence::Winnings& winnings) {
  return winnings.best >= Evidence::kToProveBound;
}

double StudentQuantile(int pairs) {
  static const std::vector<double> by_pairs = [] {
    std::vector<double> quantiles(kMostPairs + 1);
    for (int count = 2; count <= kMostPairs; ++count)
      quantiles[count] = quantile(boost::math::students_t(count - 1), (1 + kConfidence) / 2);
    return quantiles;
  }();
  return by_pairs[std::min(pairs, kMostPairs)];
}

}  // namespace

bool Seems(v1::Verdict side, const Measure& measure, const v1::Estimate& estimate,
           double threshold) {
  return estimate.has_ratio() && measure.VerdictOn(estimate.ratio() > 1) == side &&
         std::abs(std::log(estimate.ratio())) > std::log1p(threshold) + kRounding;
}

size_t Rule3::AddCase(const std::vector<Measure>& measures, int part) {
  Allowance& allowance = allowances_.try_emplace(part, terms().cases).first->second;
  const auto timings = std::ranges::count(measures, Measure::Kind::kTiming, &Measure::kind);
  const double weights = kWeightOfTime - 1 + static_cast<double>(std::ssize(measures) + timings);
  Entry& entry = entries_.emplace_back(part);
  for (const Measure& measure : measures) {
    const double weight = entry.measures.empty() ? kWeightOfTime : 1;
    Tests& tests = entry.measures.emplace_back(
        Test{{threshold_, margin_, false}, allowance.AddSeries(weight / weights)});
    if (measure.kind == Measure::Kind::kTiming)
      tests.total = {{threshold_, margin_, true}, allowance.AddSeries(1 / weights)};
  }
  return AddSeries(measures);
}

void Rule3::Add(size_t index, const v1::Pair& pair) {
  MutableSeries(index).Add(pair);
  Entry& entry = entries_[index];
  for (size_t place = 0; Tests & tests : entry.measures) {
    const MeasureSeries& series = Series(index).measures()[place++];
    if (std::ssize(series.typical) == tests.typical.evidence.pairs()) continue;
    const double error = series.errors.empty() ? 0 : series.errors.back();
    if (series.typical.size() == 1)
      allowances_.at(entry.part).Stake(tests.typical.account, std::abs(series.typical[0]) - error);
    tests.typical.evidence.Add(SignOf(series.measure) * series.typical.back(), error);
    if (tests.total) tests.total->evidence.Add(SignOf(series.measure) * series.total.back(), error);
  }
  // A change lowers the bar for the other cases, which may then show theirs.
  for (bool has_news = NoteChanges(entry); has_news;) {
    has_news = false;
    for (const Entry& other : entries_) has_news |= NoteChanges(other);
  }
}

bool Rule3::NoteChanges(const Entry& entry) {
  Allowance& allowance = allowances_.at(entry.part);
  bool has_news = false;
  for (const Tests& tests : entry.measures) {
    if (allowance.has_changed(tests.typical.account)) continue;
    const Findings found = Find(tests.typical, allowance);
    if (!found.is_worse && !found.is_better) continue;
    allowance.NoteChange(tests.typical.account);
    has_news = true;
  }
  return has_news;
}

Rule3::Findings Rule3::Find(const Test& test, const Allowance& allowance) const {
  const Evidence& evidence = test.evidence;
  if (evidence.pairs() < kFewestPairs) return {};
  const double centre = evidence.centre();
  const double beyond = threshold_ + kRounding;
  Findings found{
      .is_worse = centre > beyond &&
                  evidence.for_worse().best >= allowance.Needed(test.account, /*for_worse=*/true),
      .is_better = centre < -beyond && evidence.for_better().best >=
                                           allowance.Needed(test.account, /*for_worse=*/false),
      .is_below_margin = centre < margin_ && IsProved(evidence.for_below_margin()),
      .is_below_threshold = centre < threshold_ && IsProved(evidence.for_below_threshold()),
      .is_above_threshold = centre > -threshold_ && IsProved(evidence.for_above_threshold())};
  found.is_below_margin |= found.is_better;
  found.is_below_threshold = found.is_better || (found.is_below_threshold && found.is_below_margin);
  found.is_above_threshold |= found.is_worse;
  return found;
}

v1::Verdict Rule3::VerdictOn(const Test& test, const Findings& found) const {
  if (found.is_worse) return v1::WORSE;
  if (found.is_better) return v1::BETTER;
  if (!found.is_below_margin || test.evidence.centre() > threshold_ + kRounding)
    return v1::INCONCLUSIVE;
  return found.is_below_threshold && found.is_above_threshold ? v1::SAME : v1::CLEARED;
}

v1::Estimate Rule3::Describe(const Test& test, const Findings& found,
                             const Allowance& allowance) const {
  const Evidence& evidence = test.evidence;
  v1::Estimate estimate;
  if (evidence.pairs() == 0) return estimate;
  const double centre = evidence.centre();
  estimate.set_verdict(VerdictOn(test, found));
  estimate.set_ratio(std::exp(centre));
  Forecast(test, allowance, estimate);
  if (evidence.pairs() < 2) return estimate;

  // Student's interval, moved so that it takes in each value that a verdict turns on, unless the
  // bets have ruled that value out.
  const double half =
      StudentQuantile(evidence.pairs()) * evidence.noise() / std::sqrt(evidence.pairs());
  const auto end = [&](int sign, std::initializer_list<std::pair<double, bool>> values) {
    double distance = half;
    for (const auto& [value, is_ruled_out] : values) {
      const double to_value = sign * (value - centre);
      distance = is_ruled_out ? std::min(distance, 0.99 * to_value) : std::max(distance, to_value);
    }
    return std::exp(centre + sign * distance);
  };
  const bool seems_changed = std::abs(centre) > threshold_ + kRounding;
  const double no_change = seems_changed ? 0 : centre;
  estimate.set_low(end(-1, {{-threshold_, found.is_above_threshold}, {no_change, found.is_worse}}));
  estimate.set_high(end(1, {{margin_, found.is_below_margin},
                            {threshold_, found.is_below_threshold},
                            {no_change, found.is_better}}));
  estimate.set_confidence(kConfidence);
  return estimate;
}

void Rule3::Forecast(const Test& test, const Allowance& allowance, v1::Estimate& estimate) const {
  constexpr int kFewestPairsForNoise = 4;
  constexpr double kFarWorse = 0.25;
  const Evidence& evidence = test.evidence;
  const double for_worse = allowance.Needed(test.account, /*for_worse=*/true);
  if (evidence.pairs() >= kFewestPairsForNoise) {
    estimate.set_noise(std::expm1(evidence.noise()));
    const double smallest = std::expm1(evidence.SmallestChange(terms().max_pairs, for_worse));
    if (std::isfinite(smallest)) estimate.set_smallest_change(smallest);
  }
  if (estimate.verdict() != v1::INCONCLUSIVE) return;

  const double centre = evidence.centre();
  estimate.set_looks_worse(centre > std::max(std::log1p(kFarWorse), margin_));
  const double to_prove = (for_worse - evidence.for_worse().now) /
                          evidence.WinningsOfPair(std::max(centre, 0.0), /*is_change=*/true);
  // Most cases are unchanged, so a few noisy pairs will mostly turn out to overstate a change.
  const double doubt = evidence.pairs() < 2 ? 0 : evidence.noise() / std::sqrt(evidence.pairs());
  const double likely = std::min(centre, std::max(centre - doubt, 0.0));
  const double to_clear = (Evidence::kToProveBound - evidence.for_below_margin().now) /
                          evidence.WinningsOfPair(std::max(margin_ - likely, 0.0), false);
  const double more = likely > threshold_ + kRounding ? to_prove : to_clear;
  const double pairs = std::max<double>(evidence.pairs() + std::max(more, 1.0), kFewestPairs);
  if (pairs <= kMostPairs) estimate.set_pairs_to_settle(static_cast<int>(std::ceil(pairs)));
}

std::optional<Stalls> Rule3::StallsOf(const MeasureSeries& series) const {
  constexpr double kStallsThatMatter = 0.1;
  if (const std::optional<Stalls> stalls = FindStalls(series, terms().threshold)) return stalls;
  if (series.total.empty() || series.total.size() >= kPairsToExcuseAStall) return std::nullopt;
  const double of_all_steps = std::log(Mean(series.steps.candidate) / Mean(series.steps.base));
  const double unexplained = of_all_steps - std::max(Median(series.typical), 0.0);
  if (unexplained <= std::max(margin_, kStallsThatMatter)) return std::nullopt;
  return Stalls{.in_candidate = true, .are_clear = false};
}

v1::Estimate Rule3::Decide(const MeasureSeries& series, const Tests& tests,
                           const Allowance& allowance) const {
  const Findings typical = Find(tests.typical, allowance);
  const std::optional<Stalls> stalls = StallsOf(series);
  if (!stalls) return Describe(tests.typical, typical, allowance);

  // One side has slow steps that its typical ones don't show, so the totals decide.
  Findings total = Find(*tests.total, allowance);
  const bool seems_worse = stalls->in_candidate == (SignOf(series.measure) > 0);
  const bool totals_show_it = seems_worse ? total.is_worse : total.is_better;
  const bool typical_shows_it = seems_worse ? typical.is_worse : typical.is_better;
  // Stalls of the base that may yet be the machine's excuse no slowdown.
  const bool is_unexcused = typical.is_worse && !totals_show_it && !stalls->are_clear;
  if (is_unexcused || (typical_shows_it && !(totals_show_it && stalls->are_clear)))
    return Describe(tests.typical, typical, allowance);
  // Totals with stalls are too skewed for a bound, and those of the base hide no slowdown.
  if (!totals_show_it) total = {.is_below_margin = !seems_worse && typical.is_below_margin};
  v1::Estimate estimate = Describe(*tests.total, total, allowance);
  estimate.set_of_total(stalls->are_clear || !totals_show_it);
  return estimate;
}

v1::Estimate Rule3::Judge(size_t index, size_t measure) const {
  const Entry& entry = entries_[index];
  const MeasureSeries& series = Series(index).measures()[measure];
  v1::Estimate estimate = Decide(series, entry.measures[measure], allowances_.at(entry.part));
  if (SignOf(series.measure) < 0 && estimate.has_ratio()) {
    estimate.set_ratio(1 / estimate.ratio());
    if (const double low = estimate.low(); estimate.has_low()) {
      estimate.set_low(1 / estimate.high());
      estimate.set_high(1 / low);
    }
  }
  SetValues(series, estimate);
  return estimate;
}

}  // namespace bench
