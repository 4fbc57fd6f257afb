#include "agent/measure/step_counters.h"

#include <algorithm>
#include <cmath>

#include "analysis/usage.h"

namespace bench {
namespace {

constexpr int64_t kTick = 10'000'000;

}  // namespace

// How much of the step's time it would not have taken, had other programs left it the CPUs.
int64_t StepCounters::NanosecondsLostToOthers(const launcher::StepUsage& step,
                                              const v1::Sample& sample) {
  // The scheduler seldom interrupts anything shorter.
  constexpr double kSlice = 2e6;
  const auto wall = static_cast<double>(step.timed.wall_nanoseconds);
  const double elapsed = sample.elapsed_ms() * 1e6 * step.calls;
  if (wall <= 0) return 0;
  const double cpu =
      std::clamp(sample.metrics().at(kCpuMetric) * 1e6 * step.calls, 0.0, wall * step.machine_cpus);
  const double of_others = CpusOfOthers(step, cpu);
  contention_.looks += static_cast<double>(step.timed.looks);
  contention_.ready_threads += static_cast<double>(step.timed.ready_threads);
  auto queued = static_cast<double>(step.timed.queued_nanoseconds);
  if (contention_.looks > 0 && HasShortLivedThreads(step.timed))
    queued = std::max(queued, wall * contention_.ready_threads / contention_.looks - cpu);
  // Threads that wait side by side lose that time only once.
  const double wanted_cpus = std::max((cpu + queued) / wall, 1.0);
  const double alone = std::max(wall - queued / wanted_cpus, cpu / step.cpus);
  if (alone < kSlice) return 0;
  // Threads also wait for each other, and the harness's clock may cover less than ours.
  return std::llround(std::max(std::min(std::min(elapsed, wall) - alone, wall * of_others), 0.0));
}

// Idle time comes in ticks, which are longer than a short step. So this is of all steps so far, and
// less what the rounding may have added.
double StepCounters::CpusOfOthers(const launcher::StepUsage& step, double cpu_nanoseconds) {
  const auto wall = static_cast<double>(step.timed.wall_nanoseconds);
  ++contention_.steps;
  contention_.wall_nanoseconds += wall;
  contention_.others_nanoseconds +=
      wall * step.machine_cpus - static_cast<double>(step.timed.idle_nanoseconds) - cpu_nanoseconds;
  return (contention_.others_nanoseconds - kTick * std::sqrt(contention_.steps)) /
         contention_.wall_nanoseconds;
}

// A child that uses 4 ms shows as a tick of 10 ms in some steps and as nothing in most, which would
// pass for waiting. The mean so far is nearer the truth.
int64_t StepCounters::CpuNanoseconds(const launcher::Usage& timed) {
  if (steps_++ == 0) return timed.cpu_nanoseconds;
  coarse_nanoseconds_ += timed.coarse_nanoseconds;
  const int64_t error = timed.coarse_nanoseconds - coarse_nanoseconds_ / (steps_ - 1);
  return timed.cpu_nanoseconds - (std::abs(error) <= kTick ? error : 0);
}

void StepCounters::Add(const launcher::StepUsage& step, v1::Sample& sample) {
  const auto add = [&](const char* name, int64_t count, double in_unit = 1) {
    // Few digits, since every sample is stored.
    const double each = static_cast<double>(count) / in_unit / step.calls;
    const double precision = each >= 1 ? 1e3 : 1e9;
    sample.mutable_metrics()->insert({name, std::round(each * precision) / precision});
  };
  add(kCpuMetric, CpuNanoseconds(step.timed), 1e6);
  add(kCpuWaitMetric, NanosecondsLostToOthers(step, sample), 1e6);
  add(kPageFaultsMetric, step.timed.page_faults);
  add(kReadCallsMetric, step.timed.read_calls);
  add(kBytesReadMetric, step.timed.bytes_read);
  add(kBytesWrittenMetric, step.timed.bytes_written);
}

}  // namespace bench
