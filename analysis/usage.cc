#include "analysis/usage.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

namespace bench {
namespace {

// Threads that wake each other read and write a little, and allocators fault in pages at will.
const std::map<std::string, double>& SmallestMoves() {
  static const std::map<std::string, double> moves = {{kCpuMetric, 0},
                                                      {kPageFaultsMetric, 256},
                                                      {kReadCallsMetric, 4},
                                                      {kBytesReadMetric, 4096},
                                                      {kBytesWrittenMetric, 4096}};
  return moves;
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

std::optional<double> ShareOfComputing(const v1::CaseReport& judged) {
  const auto cpu = std::ranges::find(judged.metrics(), kCpuMetric, &v1::Metric::name);
  const v1::Estimate& time = judged.time();
  if (time.verdict() != v1::WORSE || cpu == judged.metrics().end()) return std::nullopt;
  const double extra_ms = time.base() * (time.ratio() - 1);
  // The CPU time is a median, and shows no rare slow step. A long set-up in it drowns the rest.
  constexpr double kNoiseOfCpuTime = 0.04;
  if (time.of_total() || extra_ms < kNoiseOfCpuTime * cpu->base()) return std::nullopt;
  // The machine's noise is in both medians of a side alike, and only the pairs cancel it.
  const double candidate_ms = cpu->candidate() * (time.base() + extra_ms) / time.candidate();
  return (candidate_ms - cpu->base()) / extra_ms;
}

bool WasBusy(const v1::Conditions& conditions) {
  constexpr double kNotableBusyCpus = 0.5;
  return conditions.seconds() >= kShortestWatchSeconds &&
         conditions.other_busy_cpus() >= kNotableBusyCpus;
}

}  // namespace bench
