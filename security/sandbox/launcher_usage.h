#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>

#include "security/sandbox/launcher_proc.h"
#include "security/sandbox/launcher_protocol.h"

namespace bench::launcher {

// Counts what the command uses in each step, or in the part of it that the command marks. It is
// done from outside, so every harness gets the counters, and pays for none of them in its time.
class UsageMeter {
 public:
  using Clock = std::chrono::steady_clock;

  explicit UsageMeter(pid_t command) : command_(command) {}

  void BeginStep();
  // At the command's marks.
  void Start();
  void Stop(double calls);
  StepUsage EndStep();

  // The kernel forgets how long a thread waited for a CPU as soon as it ends. So work with
  // short-lived threads or processes is also looked at within its steps.
  std::optional<Clock::time_point> due() const { return due_; }
  void Look();

 private:
  static constexpr std::chrono::milliseconds kShortestTimeBetweenLooks{2};

  void ReadThreads(const std::vector<pid_t>& processes);
  Usage Read();

  pid_t command_;
  Usage at_last_pause_;
  std::optional<Usage> at_start_;
  std::optional<StepUsage> marked_;

  std::map<pid_t, ThreadTimes> threads_;
  Usage of_threads_;  // So far.
  bool has_short_lived_threads_ = false;
  std::optional<Clock::time_point> due_;
  // What a pause left of the time to the next look, so that looks fall on all parts of a step.
  Clock::duration until_look_ = kShortestTimeBetweenLooks;
};

}  // namespace bench::launcher
