#include "analysis/usage.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

namespace bench {
namespace {

// Threads that wake each other read and write a little, and allocators fault in pages at will.
const std::map<std::string, double>& SmallestMoves() {
  static const std::map<std::string, double> moves = {
      {kCpuMetric, 0},       {kCpuWaitMetric, 0},      {kPageFaultsMetric, 256},
      {kReadCallsMetric, 4}, {kBytesReadMetric, 4096}, {kBytesWrittenMetric, 4096}};
  return moves;
}

const v1::Metric* FindMetric(const v1::CaseReport& judged, const char* name) {
  const auto found = std::ranges::find(judged.metrics(), name, &v1::Metric::name);
  return found == judged.metrics().end() ? nullptr : &*found;
}

}  // namespace

bool IsUsageCounter(const v1::Metric& metric) { return SmallestMoves().contains(metric.name()); }

bool HasMoved(const v1::Metric& metric) {
  if (!IsUsageCounter(metric) || !metric.has_base() || !metric.has_candidate()) return false;
  // Faults depend on when an allocator gives memory back, which differs from process to process.
  const bool is_erratic = metric.name() == kPageFaultsMetric && !metric.changed();
  const double share = is_erratic ? 0.5 : 0.1;
  return std::abs(metric.candidate() - metric.base()) >
         std::max(SmallestMoves().at(metric.name()),
                  share * std::min(metric.base(), metric.candidate()));
}

bool IsNotablyChanged(const v1::Metric& metric) {
  return metric.changed() && (!IsUsageCounter(metric) || HasMoved(metric));
}

std::optional<IdleSteps> EstimateIdleSteps(const v1::CaseReport& judged, double base_ms,
                                           double candidate_ms) {
  const v1::Metric* cpu = FindMetric(judged, kCpuMetric);
  const v1::Metric* wait = FindMetric(judged, kCpuWaitMetric);
  if (cpu == nullptr || wait == nullptr) return std::nullopt;
  base_ms -= wait->base();
  candidate_ms -= wait->candidate();
  if (base_ms <= 0 || candidate_ms <= 0) return std::nullopt;
  return IdleSteps{{base_ms, cpu->base() / base_ms},
                   {candidate_ms, cpu->candidate() / candidate_ms}};
}

std::optional<double> ShareOfComputing(const v1::CaseReport& judged) {
  const v1::Metric* cpu = FindMetric(judged, kCpuMetric);
  const v1::Estimate& time = judged.time();
  // The CPU time is a median, and shows no rare slow step.
  if (time.verdict() != v1::WORSE || cpu == nullptr || time.of_total()) return std::nullopt;
  const auto idle = EstimateIdleSteps(judged, time.base(), time.candidate());
  // The machine's noise is in all medians of a side alike, and only the pairs cancel it.
  const double as_paired = time.base() * time.ratio() / time.candidate();
  const double extra_ms = idle ? as_paired * idle->candidate.ms - idle->base.ms
                               : as_paired * time.candidate() - time.base();
  // A long set-up in it drowns the rest.
  constexpr double kNoiseOfCpuTime = 0.04;
  if (extra_ms <= kNoiseOfCpuTime * cpu->base()) return std::nullopt;
  return (as_paired * cpu->candidate() - cpu->base()) / extra_ms;
}

bool WasBusy(const v1::Conditions& conditions) {
  constexpr double kNotableBusyCpus = 0.5;
  return conditions.seconds() >= kShortestWatchSeconds &&
         conditions.other_busy_cpus() >= kNotableBusyCpus;
}

}  // namespace bench
