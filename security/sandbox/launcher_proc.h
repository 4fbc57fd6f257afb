// What /proc says about the processes of a sandbox. A process that has gone has nothing.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <vector>

namespace bench::launcher {

// All but the launcher, or only the first `most` of them.
std::vector<pid_t> ListProcesses(size_t most = SIZE_MAX);
// The same in a sandbox. Without one, those of the command's group.
std::vector<pid_t> ProcessesOf(pid_t command);

// A file of "Name: value" lines, such as `status`.
class ProcessFile {
 public:
  ProcessFile(pid_t pid, const char* name);
  explicit ProcessFile(const char* path);

  // A field is given with the newline before it. The kernel escapes one in a process's name.
  bool Has(const char* field) const;
  int64_t Number(const char* field, int base = 10) const;
  const char* text() const { return text_.data(); }

 private:
  std::array<char, 4096> text_{};
};

// A thread that can tell of the process's memory. The first one may have ended before the others.
pid_t LiveThread(pid_t pid);
// Whether it is neither stopped, nor on its way to a stop or to its end.
bool IsAwake(pid_t pid);
inline constexpr int64_t kNanosecondsInSecond = 1'000'000'000;
int64_t UserNanoseconds(pid_t pid);
// With the time in the kernel, and exact.
int64_t CpuNanoseconds(pid_t pid);

std::vector<pid_t> ThreadsOf(pid_t pid);

// Whether it runs, or waits for a CPU.
bool IsReady(pid_t pid, pid_t thread);

// From a thread's file `schedstat`.
struct ThreadTimes {
  static ThreadTimes Of(pid_t pid, pid_t thread);

  int64_t cpu_nanoseconds = 0;
  int64_t queued_nanoseconds = 0;
};

// Of all of the machine's CPUs together.
int64_t IdleTicks();

// From the file `stat`. A child counts as ended once the process has waited for it.
struct ProcessStat {
  explicit ProcessStat(pid_t pid);

  int64_t own_faults = 0;
  int64_t faults_of_ended_children = 0;
  int64_t ticks_of_ended_children = 0;
};

// Sets its peak memory, the VmHWM of `status`, to what it has now.
void ForgetPeak(pid_t pid);
// Of files that they have open, and that no folder shows.
int64_t DeletedBytes(const std::vector<pid_t>& processes);

}  // namespace bench::launcher
