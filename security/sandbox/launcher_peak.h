#pragma once

#include <chrono>
#include <optional>

#include "security/sandbox/launcher_proc.h"

namespace bench::launcher {

// The most memory that the command's processes have had together (docs/statistics.md). The kernel
// keeps each live process's own peak, so one process needs a look only at the end of a step.
// Several are sampled, since their peaks may or may not coincide, and they may end at any time.
class Peak {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Peak(pid_t command) : command_(command) {}

  // When Look should be called next, if at all.
  std::optional<Clock::time_point> due() const {
    return is_running_ ? std::optional(due_) : std::nullopt;
  }
  void Look();

  // After the processes were stopped, and before they are continued.
  void Pause();
  void Resume();
  // Forgets all that came before. What the processes still hold counts again.
  void StartWork();
  // From then on, only what lies between a step's marks counts, if it has any.
  void StartTimedPart();
  void StopTimedPart();

  // `largest_single` is the kernel's figure for their whole lives.
  int64_t Bytes(int64_t largest_single) const;

 private:
  void Sample();
  void Forget();

  pid_t command_;
  bool is_running_ = true;
  bool is_sampling_ = true;
  bool has_started_work_ = false;
  Clock::time_point due_;
  int64_t most_kib_ = 0;
  int64_t most_kib_of_steps_ = 0;                   // Those that have ended.
  std::optional<int64_t> most_kib_of_timed_parts_;  // Of this step.
  bool is_in_timed_part_ = false;
  bool has_started_processes_ = false;  // In a step of the work.
  size_t processes_ = 0;                // As of the last sample.
  int large_processes_ = 0;             // As of the last sample.
  int64_t ended_faults_ = 0;            // Of children that had ended by the last pause.
};

}  // namespace bench::launcher
