#include "security/sandbox/launcher_proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <set>

namespace bench::launcher {
namespace {

constexpr const char* kHasMemory = "\nVmRSS:";

std::array<char, 48> PathOf(pid_t pid, const char* name) {
  std::array<char, 48> path{};
  std::snprintf(path.data(), path.size(), "/proc/%d/%s", pid, name);
  return path;
}

std::vector<int> ListNumbers(const char* folder, int least, size_t most = SIZE_MAX) {
  std::vector<int> numbers;
  DIR* entries = opendir(folder);
  if (entries == nullptr) return numbers;
  for (const dirent* entry = nullptr; numbers.size() < most && (entry = readdir(entries));) {
    char* end = nullptr;
    const auto number = static_cast<int>(std::strtol(entry->d_name, &end, 10));
    if (*end == 0 && number >= least) numbers.push_back(number);
  }
  closedir(entries);
  return numbers;
}

ProcessFile FileOfThread(pid_t pid, pid_t thread, const char* name) {
  std::array<char, 32> path{};
  std::snprintf(path.data(), path.size(), "task/%d/%s", thread, name);
  return {pid, path.data()};
}

int64_t ReadCpuClock(pid_t pid, clockid_t kind) {
  constexpr clockid_t kBitsOfKind = 3;
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(pid, &clock) != 0) return 0;
  clock_gettime((clock & ~kBitsOfKind) | kind, &time);
  return time.tv_sec * kNanosecondsInSecond + time.tv_nsec;
}

}  // namespace

std::vector<pid_t> ListProcesses(size_t most) { return ListNumbers("/proc", 2, most); }

std::vector<pid_t> ProcessesOf(pid_t command) {
  std::vector<pid_t> all = ListProcesses();
  if (getpid() != 1) std::erase_if(all, [&](pid_t pid) { return getpgid(pid) != command; });
  return all;
}

std::vector<pid_t> ThreadsOf(pid_t pid) { return ListNumbers(PathOf(pid, "task").data(), 1); }

ProcessFile::ProcessFile(pid_t pid, const char* name) : ProcessFile(PathOf(pid, name).data()) {}

ProcessFile::ProcessFile(const char* path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (read(file, text_.data(), text_.size() - 1) < 0) text_[0] = 0;
  close(file);
}

bool ProcessFile::Has(const char* field) const {
  return std::strstr(text_.data(), field) != nullptr;
}

int64_t ProcessFile::Number(const char* field, int base) const {
  const char* line = std::strstr(text_.data(), field);
  if (line == nullptr) return 0;
  return static_cast<int64_t>(std::strtoull(line + std::strlen(field), nullptr, base));
}

pid_t LiveThread(pid_t pid) {
  if (ProcessFile(pid, "status").Has(kHasMemory)) return pid;
  for (const pid_t thread : ThreadsOf(pid)) {
    if (ProcessFile(thread, "status").Has(kHasMemory)) return thread;
  }
  return 0;
}

bool IsAwake(pid_t pid) {
  bool has_live_thread = false;
  for (const pid_t thread : ThreadsOf(pid)) {
    const ProcessFile status(thread, "status");
    const bool is_told_to_stop = (status.Number("\nShdPnd:", 16) >> (SIGSTOP - 1) & 1) != 0;
    // Once one thread has stopped, the others follow as their system calls end.
    if (is_told_to_stop || status.Has("\nState:\tT")) return false;
    has_live_thread |= status.Has(kHasMemory);
  }
  return has_live_thread;
}

int64_t UserNanoseconds(pid_t pid) {
  constexpr clockid_t kUserTime = 1;
  return ReadCpuClock(pid, kUserTime);
}

int64_t CpuNanoseconds(pid_t pid) {
  constexpr clockid_t kScheduledTime = 2;
  return ReadCpuClock(pid, kScheduledTime);
}

bool IsReady(pid_t pid, pid_t thread) {
  const ProcessFile stat = FileOfThread(pid, thread, "stat");
  const char* after_name = std::strrchr(stat.text(), ')');
  return after_name != nullptr && std::strncmp(after_name, ") R", 3) == 0;
}

ThreadTimes ThreadTimes::Of(pid_t pid, pid_t thread) {
  const ProcessFile file = FileOfThread(pid, thread, "schedstat");
  char* rest = nullptr;
  const int64_t cpu = std::strtoll(file.text(), &rest, 10);
  return {cpu, std::strtoll(rest, nullptr, 10)};
}

int64_t IdleTicks() {
  const ProcessFile stat("/proc/stat");
  // User, nice, system, idle, and idle while a disk is awaited.
  std::array<int64_t, 5> ticks{};
  const char* field = stat.text() + std::strlen("cpu");
  for (int64_t& count : ticks) {
    char* rest = nullptr;
    count = std::strtoll(field, &rest, 10);
    field = rest;
  }
  return ticks[3] + ticks[4];
}

ProcessStat::ProcessStat(pid_t pid) {
  const ProcessFile stat(pid, "stat");
  // By their numbers in proc(5). The name is the second, and may have spaces.
  std::array<int64_t, 18> fields{};
  const char* field = std::strrchr(stat.text(), ')');
  for (size_t i = 3; i < fields.size() && field != nullptr; ++i) {
    field = std::strchr(field + 1, ' ');
    if (field != nullptr) fields[i] = std::strtoll(field, nullptr, 10);
  }
  own_faults = fields[10] + fields[12];
  faults_of_ended_children = fields[11] + fields[13];
  ticks_of_ended_children = fields[16] + fields[17];
}

void ForgetPeak(pid_t pid) {
  const int file = open(PathOf(pid, "clear_refs").data(), O_WRONLY | O_CLOEXEC);
  dprintf(file, "5");
  close(file);
}

int64_t DeletedBytes(const std::vector<pid_t>& processes) {
  std::set<std::pair<dev_t, ino_t>> seen;
  int64_t bytes = 0;
  for (const pid_t pid : processes) {
    for (const int descriptor : ListNumbers(PathOf(pid, "fd").data(), 0)) {
      std::array<char, 16> name{};
      std::snprintf(name.data(), name.size(), "fd/%d", descriptor);
      struct stat file{};
      if (stat(PathOf(pid, name.data()).data(), &file) == 0 && file.st_nlink == 0 &&
          seen.emplace(file.st_dev, file.st_ino).second) {
        bytes += file.st_blocks * S_BLKSIZE;
      }
    }
  }
  return bytes;
}

}  // namespace bench::launcher
