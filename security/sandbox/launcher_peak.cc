#include "security/sandbox/launcher_peak.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <map>
#include <utility>

namespace bench::launcher {
namespace {

constexpr std::chrono::milliseconds kSampleEvery(2);
// For a new process, while there is no need to sample. One that ends sooner is small.
constexpr std::chrono::milliseconds kLookEvery(10);
// A sample of large processes takes long, and holds up their page faults.
constexpr int kRestPerSampleTime = 20;
// Below it, a process is a mere wrapper, such as a shell.
constexpr int64_t kLargeKib = 2048;

// On a busy machine, the time on the clock is mostly a wait for a turn.
std::chrono::nanoseconds OwnCpuTime() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

struct Resident {
  pid_t thread;
  int64_t parent;
  int64_t own;    // These are in KiB. This one is anonymous or shared memory.
  int64_t files;  // Mapped, as programs are.
  int64_t peak;
};

}  // namespace

void Peak::Look() {
  is_sampling_ = is_sampling_ || ProcessesOf(command_).size() > processes_;
  if (is_sampling_) return Sample();
  due_ = Clock::now() + kLookEvery;
}

void Peak::Sample() {
  const std::chrono::nanoseconds cpu_before = OwnCpuTime();
  std::map<int64_t, Resident> live;
  const std::vector<pid_t> processes = ProcessesOf(command_);
  processes_ = processes.size();
  for (const pid_t pid : processes) {
    const pid_t thread = LiveThread(pid);
    if (thread == 0) continue;
    const ProcessFile status(thread, "status");
    live[pid] = {thread, status.Number("\nPPid:"),
                 status.Number("\nRssAnon:") + status.Number("\nRssShmem:"),
                 status.Number("\nRssFile:"), status.Number("\nVmHWM:")};
  }
  // For an instant after vfork, a child shows its parent's memory. A real fork maps no file yet.
  std::vector<Resident> distinct;
  for (const auto& [pid, process] : live) {
    const auto parent = live.find(process.parent);
    if (parent == live.end() || parent->second.files != process.files ||
        parent->second.peak != process.peak)
      distinct.push_back(process);
  }

  // Workers map the same program, so only the largest share of files counts.
  int64_t files = 0;
  int64_t own = 0;
  large_processes_ = 0;
  for (const Resident& process : distinct) {
    most_kib_ = std::max(most_kib_, process.peak);
    files = std::max(files, process.files);
    own += process.own;
    large_processes_ += process.own >= kLargeKib ? 1 : 0;
  }
  if (own + files > most_kib_) {
    // Pages that forks share count once. That is slow to find out.
    for (const Resident& process : distinct) {
      if (large_processes_ < 2 || process.own < kLargeKib) continue;
      const ProcessFile shares(process.thread, "smaps_rollup");
      own += shares.Number("\nPss_Anon:") + shares.Number("\nPss_Shmem:") - process.own;
    }
    most_kib_ = std::max(most_kib_, own + files);
  }
  due_ = Clock::now() +
         std::max<Clock::duration>(kSampleEvery, kRestPerSampleTime * (OwnCpuTime() - cpu_before));
}

void Peak::Pause() {
  Sample();
  is_running_ = false;
  if (is_in_timed_part_) StopTimedPart();
  most_kib_of_steps_ =
      std::max(most_kib_of_steps_, std::exchange(most_kib_of_timed_parts_, {}).value_or(most_kib_));
  int64_t faults = 0;
  for (const pid_t pid : ProcessesOf(command_)) faults += ProcessStat(pid).faults_of_ended_children;
  const bool starts_processes = std::exchange(ended_faults_, faults) != faults;
  has_started_processes_ |= has_started_work_ && starts_processes;
  is_sampling_ = starts_processes || has_started_processes_ || large_processes_ > 1;
}

void Peak::Resume() {
  is_running_ = true;
  if (!is_sampling_) due_ = Clock::now() + kLookEvery;
}

void Peak::Forget() {
  for (const pid_t pid : ProcessesOf(command_)) ForgetPeak(pid);
  most_kib_ = 0;
}

void Peak::StartWork() {
  Forget();
  has_started_work_ = true;
  most_kib_of_steps_ = 0;
}

void Peak::StartTimedPart() {
  if (!has_started_work_) return;
  Forget();
  is_in_timed_part_ = true;
}

void Peak::StopTimedPart() {
  if (!std::exchange(is_in_timed_part_, false)) return;
  Sample();
  most_kib_of_timed_parts_ = std::max(most_kib_of_timed_parts_.value_or(0), most_kib_);
}

int64_t Peak::Bytes(int64_t largest_single) const {
  return has_started_work_ ? most_kib_of_steps_ * 1024 : std::max(most_kib_ * 1024, largest_single);
}

}  // namespace bench::launcher
