#include "analysis/measures.h"

#include <algorithm>

namespace bench {
namespace {

constexpr std::string_view kCostPrefix = "counter ";

const v1::Metric* FindJudgedMetric(const v1::CaseReport& judged, const std::string& name) {
  const auto found = std::ranges::find(judged.metrics(), name, &v1::Metric::name);
  return found != judged.metrics().end() && found->has_verdict() ? &*found : nullptr;
}

void AddCost(const std::string& metric, std::vector<Measure>& measures) {
  if (std::ranges::count(measures, metric, &Measure::metric) == 0)
    measures.push_back(CostMeasure(metric));
}

}  // namespace

std::span<const Measure> ListedMeasures() {
  using enum Measure::Kind;
  static const std::vector<Measure> listed = {
      {.name = "time",
       .unit = "ms",
       .kind = kTiming,
       .words = {"Time", "is", "are", "looks", "slower", "faster"}},
      {.name = "memory",
       .unit = "bytes",
       .kind = kPeak,
       .words = {"Peak memory", "uses", "use", "seems to use", "more memory", "less memory"}},
  };
  return listed;
}

Measure CostMeasure(const std::string& metric) {
  return {.name = std::string(kCostPrefix) + metric,
          .metric = metric,
          .words = {metric, "counts", "count", "seems to count", "more", "less"}};
}

bool IsCost(const Measure& measure) { return measure.name.starts_with(kCostPrefix); }

Measure MeasureNamed(const std::string& name) {
  const auto listed = std::ranges::find(ListedMeasures(), name, &Measure::name);
  if (listed != ListedMeasures().end()) return *listed;
  return CostMeasure(name.substr(std::min(kCostPrefix.size(), name.size())));
}

bool Measure::IsIn(const v1::CaseReport& judged) const {
  if (!metric.empty()) return FindJudgedMetric(judged, metric) != nullptr;
  return kind == Kind::kTiming ? judged.has_time() : judged.has_memory();
}

v1::Estimate Measure::Of(const v1::CaseReport& judged) const {
  if (metric.empty()) return kind == Kind::kTiming ? judged.time() : judged.memory();
  const v1::Metric* found = FindJudgedMetric(judged, metric);
  if (found == nullptr) return {};
  v1::Estimate estimate = found->estimate();
  estimate.set_verdict(found->verdict());
  estimate.set_base(found->base());
  estimate.set_candidate(found->candidate());
  return estimate;
}

void Measure::Record(const v1::Estimate& estimate, v1::CaseReport& judged) const {
  if (metric.empty()) {
    *(kind == Kind::kTiming ? judged.mutable_time() : judged.mutable_memory()) = estimate;
    return;
  }
  for (v1::Metric& listed : *judged.mutable_metrics()) {
    if (listed.name() != metric || !listed.has_base() || !listed.has_candidate()) continue;
    listed.set_verdict(estimate.verdict());
    if (estimate.has_ratio()) *listed.mutable_estimate() = estimate;
  }
}

std::vector<Measure> MeasuresOf(const v1::Case& listed) {
  std::vector<Measure> measures(ListedMeasures().begin(), ListedMeasures().end());
  for (const std::string& cost : listed.costs()) AddCost(cost, measures);
  return measures;
}

std::vector<Measure> MeasuresIn(const v1::CaseReport& judged) {
  std::vector<Measure> measures;
  std::ranges::copy_if(ListedMeasures(), std::back_inserter(measures),
                       [&](const Measure& measure) { return measure.IsIn(judged); });
  for (const v1::Metric& metric : judged.metrics()) {
    if (metric.has_verdict()) AddCost(metric.name(), measures);
  }
  return measures;
}

bool HasVerdict(const v1::CaseReport& judged, v1::Verdict verdict) {
  return std::ranges::any_of(MeasuresIn(judged), [&](const Measure& measure) {
    return measure.Of(judged).verdict() == verdict;
  });
}

}  // namespace bench
