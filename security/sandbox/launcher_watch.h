#pragma once

#include <chrono>

#include "security/sandbox/launcher_proc.h"
#include "security/sandbox/launcher_protocol.h"

namespace bench::launcher {

// Holds the processes of a sandbox to its limits, from the inside. It polls, because cgroups and
// quotas would need root or systemd. Without a sandbox it finds no breach.
class Watch {
 public:
  explicit Watch(const Limits& limits);

  // To be called now and then, and once more at the end.
  Breach Check();
  // The live ones, as the last Check counted them.
  int64_t processes() const { return processes_; }

  // After the processes were stopped, and before they are continued.
  void Pause();
  Breach Resume();

 private:
  using Clock = std::chrono::steady_clock;

  Breach CheckProcesses();
  Breach CheckDisk();
  Breach CheckPause();

  Limits limits_;
  bool is_sandboxed_;
  int64_t processes_ = 0;
  bool was_over_memory_ = false;
  // The most that the disk has had free since it was last looked into.
  int64_t free_bytes_ = 0;
  int64_t free_files_ = 0;

  bool is_paused_ = false;
  Clock::time_point paused_at_;
  int64_t paused_user_nanoseconds_ = 0;
  int64_t allowed_nanoseconds_;  // Of running while paused.
  int times_seen_awake_ = 0;
};

}  // namespace bench::launcher
