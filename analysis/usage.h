// The counters that the agent adds to every sample, and what their changes say (docs/reports.md).
#pragma once

#include <optional>
#include <string_view>

#include "proto/report.pb.h"

namespace bench {

inline constexpr const char* kCpuMetric = "cpu_ms";
// The part of a step's time that it lost because other programs had the CPUs.
inline constexpr const char* kCpuWaitMetric = "cpu_wait_ms";
inline constexpr const char* kPageFaultsMetric = "page_faults";
inline constexpr const char* kReadCallsMetric = "io_read_calls";
inline constexpr const char* kBytesReadMetric = "io_bytes_read";
inline constexpr const char* kBytesWrittenMetric = "io_bytes_written";

bool IsUsageCounter(const v1::Metric& metric);

// Whether it is one of them, and its sides are further apart than equal builds are.
bool HasMoved(const v1::Metric& metric);

// Whether a report should tell of it, even if the case is not worse.
bool IsNotablyChanged(const v1::Metric& metric);

// What a side's typical step would be on an idle machine.
struct IdleStep {
  double ms;
  double cpus;  // That it would keep busy, on average.
};
struct IdleSteps {
  IdleStep base;
  IdleStep candidate;
};
// From the medians of the sides' times. Nothing if the case lacks the counters.
std::optional<IdleSteps> EstimateIdleSteps(const v1::CaseReport& judged, double base_ms,
                                           double candidate_ms);

// Of a case's extra time, without its wait for a CPU, how much went into computing: 0 for none, and
// 1 or more for all. Nothing if the case is not slower, or its CPU time can't tell.
std::optional<double> ShareOfComputing(const v1::CaseReport& judged);

// The kernel counts CPU time in ticks, too coarse to judge a machine in a shorter time.
inline constexpr double kShortestWatchSeconds = 1;

// Whether other programs used so much of the machine that the job may have waited for a CPU.
bool WasBusy(const v1::Conditions& conditions);

}  // namespace bench
