#include "security/sandbox/launcher_usage.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "security/sandbox/launcher_proc.h"

namespace bench::launcher {
namespace {

int64_t MonotonicNanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * kNanosecondsInSecond + now.tv_nsec;
}

// A process that nobody waits for takes its counts with it, so a total can fall.
Usage Growth(const Usage& before, Usage after) {
  for (const auto count : {&Usage::cpu_nanoseconds, &Usage::coarse_nanoseconds, &Usage::page_faults,
                           &Usage::read_calls, &Usage::bytes_read, &Usage::bytes_written})
    after.*count = std::max<int64_t>(0, after.*count - before.*count);
  return after;
}

}  // namespace

Usage UsageMeter::Read() const {
  static const int64_t nanoseconds_in_tick = kNanosecondsInSecond / sysconf(_SC_CLK_TCK);
  Usage usage;
  for (const pid_t pid : ProcessesOf(command_)) {
    const ProcessFile io(pid, "io");
    usage.read_calls += io.Number("syscr:");
    usage.bytes_read += io.Number("rchar:");
    usage.bytes_written += io.Number("wchar:");
    const ProcessStat stat(pid);
    usage.page_faults += stat.own_faults + stat.faults_of_ended_children;
    usage.cpu_nanoseconds += CpuNanoseconds(pid);
    usage.coarse_nanoseconds += stat.ticks_of_ended_children * nanoseconds_in_tick;
  }
  usage.cpu_nanoseconds += usage.coarse_nanoseconds;
  return usage;
}

void UsageMeter::Start() {
  at_start_ = Read();
  marked_ = {.start_nanoseconds = MonotonicNanoseconds()};
}

void UsageMeter::Stop(double calls) {
  if (!at_start_) return;
  marked_->stop_nanoseconds = MonotonicNanoseconds();
  marked_->timed = Growth(*std::exchange(at_start_, {}), Read());
  marked_->calls = calls;
}

StepUsage UsageMeter::EndStep() {
  StepUsage step{.stop_nanoseconds = MonotonicNanoseconds()};
  const Usage now = Read();
  if (marked_ && !at_start_) step = *marked_;
  step.whole = Growth(std::exchange(at_last_pause_, now), now);
  if (step.start_nanoseconds == 0) step.timed = step.whole;
  marked_.reset();
  at_start_.reset();
  return step;
}

}  // namespace bench::launcher
