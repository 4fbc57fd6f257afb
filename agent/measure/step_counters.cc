#include "agent/measure/step_counters.h"

#include <cmath>

#include "analysis/usage.h"

namespace bench {

// A child that uses 4 ms shows as a tick of 10 ms in some steps and as nothing in most, which would
// pass for waiting. The mean so far is nearer the truth.
int64_t StepCounters::CpuNanoseconds(const launcher::Usage& timed) {
  constexpr int64_t kTick = 10'000'000;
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
  add(kPageFaultsMetric, step.timed.page_faults);
  add(kReadCallsMetric, step.timed.read_calls);
  add(kBytesReadMetric, step.timed.bytes_read);
  add(kBytesWrittenMetric, step.timed.bytes_written);
}

}  // namespace bench
