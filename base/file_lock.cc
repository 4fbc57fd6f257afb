#include "base/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <thread>

namespace bench {

absl::StatusOr<std::optional<FileLock>> FileLock::Try(const fs::path& path, Mode mode) {
  // In a shared folder, O_CREAT is refused on another user's file even if it exists.
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  UniqueFd file(open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0444));
  if (file.is_open()) {
    fchmod(file.get(), 0444);  // Whatever the umask.
  } else if (errno == EEXIST) {
    file = UniqueFd(open(path.c_str(), kFlags));
  }
  if (!file.is_open()) return SystemError("open the lock " + path.string());
  if (flock(file.get(), LOCK_NB | (mode == Mode::kShared ? LOCK_SH : LOCK_EX)) == 0) {
    return FileLock(std::move(file));
  }
  if (errno == EWOULDBLOCK) return std::nullopt;
  return SystemError("lock " + path.string());
}

absl::StatusOr<FileLock> FileLock::Wait(const fs::path& path, Mode mode,
                                        const Cancelled& cancelled) {
  while (true) {
    ASSIGN_OR_RETURN(auto lock, Try(path, mode));
    if (lock) return *std::move(lock);
    if (cancelled && cancelled()) return Interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

bool FileLock::IsHeld(const fs::path& path) {
  const auto lock = Try(path, Mode::kExclusive);
  return lock.ok() && !lock->has_value();
}

}  // namespace bench
