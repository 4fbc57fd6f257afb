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

  // When Sample should be called next, if at all.
  std::optional<Clock::time_point> due() const {
    return is_running_ && is_sampling_ ? std::optional(due_) : std::nullopt;
  }
  void Sample();

  // After the processes were stopped, and before they are continued.
  void Pause();
  void Resume() { is_running_ = true; }
  // Forgets all that came before. What the processes still hold counts again.
  void StartWork();

  // `largest_single` is the kernel's figure for their whole lives.
  int64_t Bytes(int64_t largest_single) const;

 private:
  pid_t command_;
  bool is_running_ = true;
  bool is_sampling_ = true;
  bool has_started_work_ = false;
  Clock::time_point due_;
  int64_t most_kib_ = 0;
  int64_t most_kib_by_last_pause_ = 0;
  int large_processes_ = 0;   // As of the last sample.
  int64_t ended_faults_ = 0;  // Of children that had ended by the last pause.
};

}  // namespace bench::launcher
