#include "analysis/rule.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/robust.h"

namespace bench {
namespace {

// The chance that a whole report of equal builds has any `worse` or `better`.
constexpr double kFalseAlarms = 0.01;

double Allowance(const Measure& measure, int max_pairs, int cases) {
  const double each = kFalseAlarms / std::max(cases, 1);
  double weights = 0;
  for (const Measure& listed : ListedMeasures()) weights += listed.weight;
  // With few pairs, a small share would leave its measure no verdict at all.
  if (SignedRankIntervals::FewestValues(each / weights) > max_pairs)
    return each / static_cast<double>(ListedMeasures().size());
  return each * (measure.weight / weights);
}

// Three alike show that a counter has next to no noise.
bool IsSteady(const std::vector<double>& steps) {
  return steps.size() >= 3 && std::ranges::max(steps) <= 1.01 * std::ranges::min(steps);
}

}  // namespace

Rule::Rule(double threshold, int max_pairs, int cases)
    : threshold_(std::expm1(std::log1p(threshold))), max_pairs_(max_pairs) {
  for (const Measure& measure : ListedMeasures())
    tests_.try_emplace(measure.weight, threshold, max_pairs, Allowance(measure, max_pairs, cases));
}

std::optional<std::string> Rule::TooFewPairsAdvice() const {
  if (max_pairs() >= FewestPairsForChange()) return std::nullopt;
  return fmt::format(
      "No case could be worse or better in so few pairs. Use --max-pairs {} or more.",
      FewestPairsForChange());
}

bool Rule::AllowsStop(const MeasureSeries& series) const {
  return series.measure.kind == Measure::Kind::kCounter ||
         TestOf(series.measure).AllowsStop(series.log_ratios);
}

bool Rule::IsFinished(const CaseSeries& series) const {
  const auto can_stop = [&](const MeasureSeries& one) {
    return one.log_ratios.empty() || AllowsStop(one);
  };
  return series.pairs() >= max_pairs() ||
         (series.pairs() > 0 && std::ranges::all_of(series.measures(), can_stop));
}

v1::Verdict Rule::JudgeCounter(const MeasureSeries& series, int pairs) const {
  const BothSides& values = series.processes;
  if (values.base.empty() || values.candidate.empty()) return v1::INCONCLUSIVE;
  const bool is_steady = IsSteady(series.steps.base) && IsSteady(series.steps.candidate);
  if (!is_steady && pairs < FewestPairsForChange()) return v1::INCONCLUSIVE;
  const double base = Median(values.base);
  const double candidate = Median(values.candidate);
  if (std::max(base, candidate) <= std::min(base, candidate) * (1 + threshold())) return v1::SAME;
  const bool has_moved = !series.measure.metric.ends_with("_ms") &&
                         std::ssize(values.base) == pairs && MovedInEveryPair(values);
  if (!is_steady && !has_moved) return v1::INCONCLUSIVE;
  return candidate > base ? v1::WORSE : v1::BETTER;
}

v1::Estimate Rule::Judge(const MeasureSeries& series, const CaseSeries& whole) const {
  v1::Estimate estimate;
  if (series.measure.kind == Measure::Kind::kCounter) {
    estimate.set_verdict(JudgeCounter(series, whole.pairs()));
  } else {
    estimate = TestOf(series.measure).Judge(series.log_ratios);
  }
  if (estimate.verdict() == v1::WORSE || estimate.verdict() == v1::BETTER)
    estimate.set_verdict(series.measure.VerdictOn(/*rise=*/estimate.verdict() == v1::WORSE));
  const auto& [base, candidate] = series.processes;
  if (!base.empty()) estimate.set_base(Median(base));
  if (!candidate.empty()) estimate.set_candidate(Median(candidate));
  return estimate;
}

bool LooksWorse(const Measure& measure, const v1::Estimate& estimate, double threshold) {
  if (estimate.verdict() != v1::INCONCLUSIVE || !estimate.has_low()) return false;
  const bool is_rise_worse = measure.VerdictOn(/*rise=*/true) == v1::WORSE;
  return (is_rise_worse ? estimate.low() : 1 / estimate.high()) > 1 + threshold;
}

}  // namespace bench
