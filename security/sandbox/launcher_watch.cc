#include "security/sandbox/launcher_watch.h"

#include <ftw.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

namespace bench::launcher {
namespace {

// A stop takes a moment to arrive, and the kernel counts user time in ticks of up to 10 ms.
constexpr int64_t kAllowedNanoseconds = 30'000'000;
constexpr int64_t kAllowedNanosecondsPerPause = 200'000;
constexpr std::chrono::milliseconds kTimeToStop(5);
// A process that is born just as the others stop is awake through no fault of its own.
constexpr int kAllowedTimesAwake = 2;
constexpr int64_t kKiB = 1024;

bool IsOver(int64_t used, int64_t limit) { return limit > 0 && used > limit; }

int64_t UsedBytes(const char* mount) {
  struct statvfs disk{};
  statvfs(mount, &disk);
  return static_cast<int64_t>((disk.f_blocks - disk.f_bfree) * disk.f_frsize);
}

struct DiskUsage {
  int64_t bytes = 0;
  int64_t files = 0;
};

DiskUsage UsageOfWritableFolders() {
  constexpr int kMaxDepth = 64;
  static DiskUsage usage;
  usage = {};
  const auto add = [](const char* path, const struct stat* file, int kind, FTW* place) -> int {
    if (kind == FTW_NS) return FTW_CONTINUE;
    struct statvfs mount{};
    if (place->level == 1 && statvfs(path, &mount) == 0 && (mount.f_flag & ST_RDONLY) != 0) {
      return FTW_SKIP_SUBTREE;
    }
    usage.bytes += file->st_blocks * S_BLKSIZE;
    if (++usage.files > kMaxFiles) return FTW_STOP;
    return place->level < kMaxDepth ? FTW_CONTINUE : FTW_SKIP_SUBTREE;
  };
  nftw("/bench", add, kMaxDepth + 1, FTW_PHYS | FTW_ACTIONRETVAL);
  return usage;
}

// Files in these two are kept in memory.
int64_t BytesInMemoryFiles() { return UsedBytes("/tmp") + UsedBytes("/dev"); }

// Counts a page once, however many processes share it after a fork. That is slow.
int64_t ExactMemory(const std::vector<pid_t>& threads) {
  int64_t private_kib = 0;
  int64_t shared_kib = 0;
  for (const pid_t thread : threads) {
    const ProcessFile shares(thread, "smaps_rollup");
    const bool is_hidden = !shares.Has("\nPss_Anon:");
    const ProcessFile file = is_hidden ? ProcessFile(thread, "status") : shares;
    private_kib += file.Number(is_hidden ? "\nRssAnon:" : "\nPss_Anon:") +
                   file.Number(is_hidden ? "\nVmSwap:" : "\nSwapPss:");
    shared_kib += file.Number(is_hidden ? "\nRssShmem:" : "\nPss_Shmem:");
  }
  return private_kib * kKiB + std::max(shared_kib * kKiB, BytesInMemoryFiles());
}

// System time would not do: a process stops only once a long call, such as munmap, has ended.
int64_t TotalUserNanoseconds(const std::vector<pid_t>& processes) {
  int64_t total = 0;
  for (const pid_t pid : processes) total += UserNanoseconds(pid);
  return total;
}

}  // namespace

Watch::Watch(const Limits& limits)
    : limits_(limits), is_sandboxed_(getpid() == 1), allowed_nanoseconds_(kAllowedNanoseconds) {
  if (is_sandboxed_) CheckDisk();
}

Breach Watch::CheckProcesses() {
  const std::vector<pid_t> all = ListProcesses(limits_.tasks > 0 ? limits_.tasks + 1 : SIZE_MAX);
  auto tasks = static_cast<int64_t>(all.size());
  if (IsOver(tasks, limits_.tasks)) return Breach::kTasks;
  std::vector<pid_t> live;
  int64_t most_bytes = BytesInMemoryFiles();
  for (const pid_t pid : all) {
    const pid_t thread = LiveThread(pid);
    if (thread == 0) continue;
    live.push_back(thread);
    const ProcessFile status(thread, "status");
    tasks += status.Number("\nThreads:") - 1;
    for (const char* field : {"\nRssAnon:", "\nRssShmem:", "\nVmSwap:"}) {
      most_bytes += status.Number(field) * kKiB;
    }
  }
  processes_ = static_cast<int64_t>(live.size());
  if (IsOver(tasks, limits_.tasks)) return Breach::kTasks;
  const bool is_over =
      IsOver(most_bytes, limits_.memory_bytes) && IsOver(ExactMemory(live), limits_.memory_bytes);
  // Twice in a row, since for an instant after vfork, a child shows all of its parent's memory.
  return std::exchange(was_over_memory_, is_over) && is_over ? Breach::kMemory : Breach::kNone;
}

// Adding up the files is slow, so it waits until the disk has lost an eighth of the limit. That
// loss alone would not do: another program may have caused it.
Breach Watch::CheckDisk() {
  struct statvfs disk{};
  if (limits_.disk_bytes == 0 || statvfs(".", &disk) != 0) return Breach::kNone;
  const auto bytes = static_cast<int64_t>(disk.f_bfree * disk.f_frsize);
  const auto files = static_cast<int64_t>(disk.f_ffree);
  free_bytes_ = std::max(free_bytes_, bytes);
  free_files_ = std::max(free_files_, files);
  if (free_bytes_ - bytes < limits_.disk_bytes / 8 && free_files_ - files < kMaxFiles / 8) {
    return Breach::kNone;
  }
  free_bytes_ = bytes;
  free_files_ = files;
  const DiskUsage usage = UsageOfWritableFolders();
  if (usage.files > kMaxFiles) return Breach::kFiles;
  return IsOver(usage.bytes + DeletedBytes(ListProcesses()), limits_.disk_bytes) ? Breach::kDisk
                                                                                 : Breach::kNone;
}

// A stopped process can be woken from inside, as by a timer that sends SIGCONT.
Breach Watch::CheckPause() {
  const std::vector<pid_t> all = ListProcesses();
  const int64_t used = TotalUserNanoseconds(all);
  allowed_nanoseconds_ -=
      std::max<int64_t>(0, used - std::exchange(paused_user_nanoseconds_, used));
  if (Clock::now() - paused_at_ > kTimeToStop && std::ranges::any_of(all, IsAwake)) {
    ++times_seen_awake_;
    kill(-1, SIGSTOP);
  }
  const bool is_within = allowed_nanoseconds_ >= 0 && times_seen_awake_ <= kAllowedTimesAwake;
  return is_within ? Breach::kNone : Breach::kRanWhilePaused;
}

Breach Watch::Check() {
  if (!is_sandboxed_) return Breach::kNone;
  Breach breach = is_paused_ ? CheckPause() : Breach::kNone;
  if (breach == Breach::kNone) breach = CheckProcesses();
  return breach == Breach::kNone ? CheckDisk() : breach;
}

void Watch::Pause() {
  if (!is_sandboxed_) return;
  is_paused_ = true;
  paused_at_ = Clock::now();
  allowed_nanoseconds_ += kAllowedNanosecondsPerPause;
  paused_user_nanoseconds_ = TotalUserNanoseconds(ListProcesses());
}

Breach Watch::Resume() { return std::exchange(is_paused_, false) ? CheckPause() : Breach::kNone; }

}  // namespace bench::launcher
