// Between SandboxedProcess and bench-launcher, over a socket that keeps message boundaries.
#pragma once

#include <sched.h>

#include <cstdint>

namespace bench::launcher {

inline constexpr int kControlFd = 3;
// The command's end of the socket on which it marks its timed part (docs/projects.md).
inline constexpr int kMarksFd = 9;

// The first message. The limits are for all processes together, and 0 is no limit.
struct Limits {
  int64_t memory_bytes = 0;
  int64_t disk_bytes = 0;
  int64_t tasks = 0;  // Processes and threads.
  cpu_set_t cpus{};   // Empty for any.
  // Asks for a socket that listens on the sandbox's loopback, and that its variables name as their
  // proxy. The launcher's first message then carries that socket.
  bool wants_listener = false;
  bool wants_peak = false;         // Whether to take the trouble of `Ending::peak_bytes`.
  bool wants_usage = false;        // Whether to take marks, and to answer kPause with a StepUsage.
  bool wants_small_pages = false;  // So that each page fault stands for the same amount of memory.
};

inline constexpr int64_t kMaxFiles = 1'000'000;

// One byte each, which the launcher echoes when it is done. The end of input kills the command.
inline constexpr char kPause = 'p';
inline constexpr char kResume = 'r';
inline constexpr char kStartWork = 'w';
// As kResume, but until the next pause, each mark `wait` stops the command. The launcher then sends
// kHeld, and answers the mark only on kRelease.
inline constexpr char kResumeWithHolds = 'R';
inline constexpr char kRelease = 'g';
inline constexpr char kHeld = 'h';

// What all processes have used, with the children that they have waited for.
struct Usage {
  int64_t cpu_nanoseconds = 0;
  int64_t coarse_nanoseconds = 0;  // The part of it that ended children used, in whole ticks.
  int64_t page_faults = 0;
  int64_t read_calls = 0;
  int64_t bytes_read = 0;
  int64_t bytes_written = 0;
  // Of the threads that are still there.
  int64_t seen_nanoseconds = 0;    // Their part of the CPU time.
  int64_t queued_nanoseconds = 0;  // How long they were ready to run, and had no CPU.
  // From looks within the steps, which are only taken if threads end in them.
  int64_t looks = 0;
  int64_t ready_threads = 0;  // That ran or waited for a CPU, summed over the looks.
  int64_t wall_nanoseconds = 0;
  int64_t idle_nanoseconds = 0;  // Of all of the machine's CPUs, in whole ticks.
};

// Whether a notable part of the CPU time was used by threads that have ended.
inline bool HasShortLivedThreads(const Usage& usage) {
  return 10 * (usage.cpu_nanoseconds - usage.seen_nanoseconds) > usage.cpu_nanoseconds;
}

// Of the time since the pause before.
struct StepUsage {
  Usage whole;
  Usage timed;  // The same as `whole`, unless the command has marked a part.
  // By CLOCK_MONOTONIC. Without marks, there is no start, and the stop is the pause.
  int64_t start_nanoseconds = 0;
  int64_t stop_nanoseconds = 0;
  double calls = 1;  // How often the marked part did the work that the step's time stands for.
  int cpus = 1;      // That the command may use.
  int machine_cpus = 1;
  int waits = 0;           // Its marks of that kind.
  int64_t peak_bytes = 0;  // As `Ending` would have it, if the command ended now.
};

// Why the launcher killed the command.
enum class Breach : int64_t { kNone, kMemory, kDisk, kFiles, kTasks, kRanWhilePaused };

// The last message, sent when every process is gone.
struct Ending {
  int64_t wait_status;
  int64_t peak_bytes;  // Of all together. After a kStartWork, only of the steps' timed parts.
  Breach breach;
  int64_t leftovers;  // Processes that were still running when the command ended by itself.
};
static_assert(sizeof(Ending) != sizeof(StepUsage), "Their sizes tell the messages apart.");

}  // namespace bench::launcher
