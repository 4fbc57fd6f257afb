#include "analysis/case_series.h"

#include <algorithm>
#include <cmath>

#include "analysis/robust.h"

namespace bench {
namespace {

// With fewer pairs, a counter that wobbles would too often move the same way in all.
constexpr size_t kFewestPairsForWobblingCounter = 8;

std::vector<double> StepValues(const Measure& measure, const v1::Process& process) {
  std::vector<double> values;
  if (measure.metric.empty() && measure.kind == Measure::Kind::kPeak) {
    if (process.peak_bytes() > 0) values.push_back(static_cast<double>(process.peak_bytes()));
    return values;
  }
  for (const v1::Sample& sample : process.samples()) {
    if (measure.metric.empty()) {
      values.push_back(sample.elapsed_ms());
    } else if (const auto found = sample.metrics().find(measure.metric);
               found != sample.metrics().end()) {
      values.push_back(found->second);
    }
  }
  return values;
}

double ProcessValue(const Measure& measure, const std::vector<double>& steps) {
  return measure.kind == Measure::Kind::kPeak ? std::ranges::max(steps) : Median(steps);
}

double LogRatio(double base, double candidate) { return std::log(candidate) - std::log(base); }

// A step up from none has no ratio, and counts as at least a doubling.
double LogRatioOfCounts(double base, double candidate) {
  if (base > 0 && candidate > 0) return LogRatio(base, candidate);
  if (base == candidate) return 0;
  const double rise = candidate / 2 - base / 2;  // In halves, so that it can't overflow.
  return std::copysign(std::log(4) + std::log(std::max(std::abs(rise), 0.5)), rise);
}

double StandardErrorAround(double centre, const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return count < 2 ? 0 : std::sqrt(squares / (count - 1) / count);
}

void AddPair(const v1::Pair& pair, MeasureSeries& series) {
  const Measure& measure = series.measure;
  const std::vector<double> base = StepValues(measure, pair.base());
  const std::vector<double> candidate = StepValues(measure, pair.candidate());
  std::ranges::copy(base, std::back_inserter(series.steps.base));
  std::ranges::copy(candidate, std::back_inserter(series.steps.candidate));
  if (!base.empty()) series.processes.base.push_back(ProcessValue(measure, base));
  if (!candidate.empty()) series.processes.candidate.push_back(ProcessValue(measure, candidate));
  if (base.empty() || candidate.empty()) return;
  if (measure.kind == Measure::Kind::kCounter)
    return series.typical.push_back(LogRatioOfCounts(Mean(base), Mean(candidate)));
  if (std::ranges::min(base) <= 0 || std::ranges::min(candidate) <= 0) return;
  if (measure.kind == Measure::Kind::kPeak)
    return series.typical.push_back(
        LogRatio(series.processes.base.back(), series.processes.candidate.back()));
  if (base.size() != candidate.size()) return;
  // The two steps of a turn met the same noise.
  std::vector<double> turns(base.size());
  std::ranges::transform(base, candidate, turns.begin(), LogRatio);
  series.typical.push_back(TrimmedMean(turns));
  series.errors.push_back(StandardErrorAround(series.typical.back(), turns));
  series.total.push_back(LogRatio(Mean(base), Mean(candidate)));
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

}  // namespace

void SetValues(const MeasureSeries& series, v1::Estimate& estimate) {
  const BothSides& values = estimate.of_total() ? series.steps : series.processes;
  const auto centre = [&](const std::vector<double>& side) {
    return estimate.of_total() ? Mean(side) : Median(side);
  };
  if (!values.base.empty()) estimate.set_base(centre(values.base));
  if (!values.candidate.empty()) estimate.set_candidate(centre(values.candidate));
}

bool MovedInEveryPair(const BothSides& values) {
  const auto& [base, candidate] = values;
  const bool trustworthy =
      base.size() >= kFewestPairsForWobblingCounter || (IsConstant(base) && IsConstant(candidate));
  return trustworthy && (std::ranges::equal(base, candidate, std::less()) ||
                         std::ranges::equal(base, candidate, std::greater()));
}

v1::Pair PairOfTimings(std::span<const double> base_ms, std::span<const double> candidate_ms) {
  v1::Pair pair;
  for (const double ms : base_ms) pair.mutable_base()->add_samples()->set_elapsed_ms(ms);
  for (const double ms : candidate_ms) pair.mutable_candidate()->add_samples()->set_elapsed_ms(ms);
  return pair;
}

CaseSeries::CaseSeries(const std::vector<Measure>& measures) {
  for (const Measure& measure : measures) measures_.push_back({measure});
}

void CaseSeries::Add(const v1::Pair& pair) {
  for (MeasureSeries& series : measures_) AddPair(pair, series);
  for (const auto& [name, value] : MedianMetrics(pair.base())) metrics_[name].base.push_back(value);
  for (const auto& [name, value] : MedianMetrics(pair.candidate())) {
    metrics_[name].candidate.push_back(value);
  }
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
                       MovedInEveryPair(values));
  }
  return compared;
}

}  // namespace bench
