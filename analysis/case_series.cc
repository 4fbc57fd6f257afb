#include "analysis/case_series.h"

#include <algorithm>
#include <cmath>

#include "analysis/robust.h"

namespace bench {
namespace {

// With fewer pairs, a counter that wobbles would too often move the same way in all.
constexpr size_t kFewestPairsForWobblingCounter = 8;

std::vector<double> Timings(const v1::Process& process) {
  std::vector<double> timings;
  for (const v1::Sample& sample : process.samples()) timings.push_back(sample.elapsed_ms());
  return timings;
}

std::map<std::string, double> MedianMetrics(const v1::Process& process) {
  std::map<std::string, std::vector<double>> all;
  for (const v1::Sample& sample : process.samples()) {
    for (const auto& [name, value] : sample.metrics()) all[name].push_back(value);
  }
  std::map<std::string, double> medians;
  for (auto& [name, values] : all) medians[name] = Median(std::move(values));
  return medians;
}

bool IsConstant(const std::vector<double>& values) {
  return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
}

// Three alike show that a counter has next to no noise.
bool IsSteady(const std::vector<double>& steps) {
  return steps.size() >= 3 && std::ranges::max(steps) <= 1.01 * std::ranges::min(steps);
}

bool MovedInEveryPair(const std::vector<double>& base, const std::vector<double>& candidate) {
  const bool trustworthy =
      base.size() >= kFewestPairsForWobblingCounter || (IsConstant(base) && IsConstant(candidate));
  return trustworthy && (std::ranges::equal(base, candidate, std::less()) ||
                         std::ranges::equal(base, candidate, std::greater()));
}

}  // namespace

void CaseSeries::AddTimings(std::span<const double> base_ms, std::span<const double> candidate_ms) {
  time_.base.push_back(Median({base_ms.begin(), base_ms.end()}));
  if (candidate_ms.empty()) return;
  time_.candidate.push_back(Median({candidate_ms.begin(), candidate_ms.end()}));
  std::vector<double> turns(base_ms.size());
  std::ranges::transform(base_ms, candidate_ms, turns.begin(), [](double base, double candidate) {
    return std::log(candidate) - std::log(base);
  });
  time_.log_ratios.push_back(TrimmedMean(std::move(turns)));
}

void CaseSeries::Add(const v1::Pair& pair) {
  AddTimings(Timings(pair.base()), Timings(pair.candidate()));
  const auto base_peak = static_cast<double>(pair.base().peak_bytes());
  const auto candidate_peak = static_cast<double>(pair.candidate().peak_bytes());
  if (base_peak > 0) memory_.base.push_back(base_peak);
  if (candidate_peak > 0) memory_.candidate.push_back(candidate_peak);
  if (base_peak > 0 && candidate_peak > 0) {
    memory_.log_ratios.push_back(std::log(candidate_peak) - std::log(base_peak));
  }
  for (const auto& [name, value] : MedianMetrics(pair.base())) metrics_[name].base.push_back(value);
  for (const auto& [name, value] : MedianMetrics(pair.candidate())) {
    metrics_[name].candidate.push_back(value);
  }
  for (const v1::Sample& sample : pair.base().samples()) {
    for (const auto& [name, value] : sample.metrics())
      metrics_of_steps_[name].base.push_back(value);
  }
  for (const v1::Sample& sample : pair.candidate().samples()) {
    for (const auto& [name, value] : sample.metrics())
      metrics_of_steps_[name].candidate.push_back(value);
  }
}

v1::Estimate CaseSeries::Measure::Judge(const Rule& rule, Quantity quantity) const {
  v1::Estimate estimate = rule.Judge(log_ratios, quantity);
  if (!base.empty()) estimate.set_base(Median(base));
  if (!candidate.empty()) estimate.set_candidate(Median(candidate));
  return estimate;
}

std::vector<v1::Metric> CaseSeries::CompareMetrics() const {
  std::vector<v1::Metric> compared;
  for (const auto& [name, values] : metrics_) {
    v1::Metric& metric = compared.emplace_back();
    metric.set_name(name);
    if (!values.base.empty()) metric.set_base(Median(values.base));
    if (!values.candidate.empty()) metric.set_candidate(Median(values.candidate));
    // A metric in milliseconds is a timing, with all the noise of one.
    metric.set_changed(!name.ends_with("_ms") && std::ssize(values.base) == pairs() &&
                       MovedInEveryPair(values.base, values.candidate));
  }
  return compared;
}

v1::Verdict CaseSeries::JudgeCost(const v1::Metric& metric, const Rule& rule) const {
  const Values& steps = metrics_of_steps_.at(metric.name());
  const bool is_steady = IsSteady(steps.base) && IsSteady(steps.candidate);
  if (!is_steady && pairs() < rule.FewestPairsForChange()) return v1::INCONCLUSIVE;
  const auto [less, more] = std::minmax({metric.base(), metric.candidate()});
  if (more <= less * (1 + rule.threshold())) return v1::SAME;
  if (!is_steady && !metric.changed()) return v1::INCONCLUSIVE;
  return metric.candidate() > metric.base() ? v1::WORSE : v1::BETTER;
}

bool CaseSeries::IsFinished(const Rule& rule) const {
  if (pairs() >= rule.max_pairs()) return true;
  return TimeAllowsStop(rule) &&
         (memory_.log_ratios.empty() || rule.AllowsStop(memory_.log_ratios, Quantity::kMemory));
}

}  // namespace bench
