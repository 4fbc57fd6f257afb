#include "security/sandbox/launcher_usage.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <utility>

namespace bench::launcher {
namespace {

int64_t Nanoseconds(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * kNanosecondsInSecond + now.tv_nsec;
}

// A process that nobody waits for takes its counts with it, so a total can fall.
Usage Growth(const Usage& before, Usage after) {
  for (const auto count :
       {&Usage::cpu_nanoseconds, &Usage::coarse_nanoseconds, &Usage::page_faults,
        &Usage::read_calls, &Usage::bytes_read, &Usage::bytes_written, &Usage::seen_nanoseconds,
        &Usage::queued_nanoseconds, &Usage::looks, &Usage::ready_threads, &Usage::wall_nanoseconds,
        &Usage::idle_nanoseconds})
    after.*count = std::max<int64_t>(0, after.*count - before.*count);
  return after;
}

int64_t NanosecondsInTick() { return kNanosecondsInSecond / sysconf(_SC_CLK_TCK); }
int64_t IdleNanoseconds() { return IdleTicks() * NanosecondsInTick(); }

int CpusOf(pid_t command) {
  cpu_set_t cpus{};
  return sched_getaffinity(command, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

}  // namespace

void UsageMeter::ReadThreads(const std::vector<pid_t>& processes) {
  std::map<pid_t, ThreadTimes> before = std::exchange(threads_, {});
  for (const pid_t pid : processes) {
    for (const pid_t thread : ThreadsOf(pid)) {
      const ThreadTimes now = ThreadTimes::Of(pid, thread);
      const ThreadTimes last = before[thread];
      if (now.cpu_nanoseconds < last.cpu_nanoseconds) continue;  // It has just ended.
      of_threads_.seen_nanoseconds += now.cpu_nanoseconds - last.cpu_nanoseconds;
      of_threads_.queued_nanoseconds += now.queued_nanoseconds - last.queued_nanoseconds;
      threads_[thread] = now;
    }
  }
}

void UsageMeter::Look() {
  // So that looking takes at most a hundredth of one CPU.
  constexpr int kPauseForEachCost = 100;
  const int64_t before = Nanoseconds(CLOCK_THREAD_CPUTIME_ID);
  ++of_threads_.looks;
  for (const pid_t pid : ProcessesOf(command_)) {
    of_threads_.ready_threads +=
        std::ranges::count_if(ThreadsOf(pid), [&](pid_t thread) { return IsReady(pid, thread); });
  }
  const std::chrono::nanoseconds cost(Nanoseconds(CLOCK_THREAD_CPUTIME_ID) - before);
  due_ =
      Clock::now() + std::max<Clock::duration>(kShortestTimeBetweenLooks, kPauseForEachCost * cost);
}

Usage UsageMeter::Read() {
  const std::vector<pid_t> processes = ProcessesOf(command_);
  ReadThreads(processes);
  Usage usage = of_threads_;
  usage.wall_nanoseconds = Nanoseconds(CLOCK_MONOTONIC);
  usage.idle_nanoseconds = IdleNanoseconds();
  for (const pid_t pid : processes) {
    const ProcessFile io(pid, "io");
    usage.read_calls += io.Number("syscr:");
    usage.bytes_read += io.Number("rchar:");
    usage.bytes_written += io.Number("wchar:");
    const ProcessStat stat(pid);
    usage.page_faults += stat.own_faults + stat.faults_of_ended_children;
    usage.cpu_nanoseconds += CpuNanoseconds(pid);
    usage.coarse_nanoseconds += stat.ticks_of_ended_children * NanosecondsInTick();
  }
  usage.cpu_nanoseconds += usage.coarse_nanoseconds;
  return usage;
}

void UsageMeter::BeginStep() {
  at_last_pause_.wall_nanoseconds = Nanoseconds(CLOCK_MONOTONIC);
  at_last_pause_.idle_nanoseconds = IdleNanoseconds();
  if (has_short_lived_threads_) due_ = Clock::now() + until_look_;
}

void UsageMeter::Start() {
  at_start_ = Read();
  marked_ = {.start_nanoseconds = Nanoseconds(CLOCK_MONOTONIC)};
}

void UsageMeter::Stop(double calls) {
  if (!at_start_) return;
  marked_->stop_nanoseconds = Nanoseconds(CLOCK_MONOTONIC);
  marked_->timed = Growth(*std::exchange(at_start_, {}), Read());
  marked_->calls = calls;
}

StepUsage UsageMeter::EndStep() {
  StepUsage step{.stop_nanoseconds = Nanoseconds(CLOCK_MONOTONIC)};
  const Usage now = Read();
  if (marked_ && !at_start_) step = *marked_;
  step.whole = Growth(std::exchange(at_last_pause_, now), now);
  if (step.start_nanoseconds == 0) step.timed = step.whole;
  marked_.reset();
  at_start_.reset();
  if (due_) until_look_ = *std::exchange(due_, {}) - Clock::now();
  has_short_lived_threads_ |= HasShortLivedThreads(step.timed);
  static const auto machine_cpus = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  step.machine_cpus = machine_cpus;
  step.cpus = CpusOf(command_);
  return step;
}

}  // namespace bench::launcher
