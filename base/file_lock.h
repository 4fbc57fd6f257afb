#pragma once

#include <optional>

#include "base/files.h"
#include "base/unique_fd.h"

namespace bench {

// A lock on a file, which any user may take. The kernel frees it when the last process that has
// its descriptor ends, however it ends.
class FileLock {
 public:
  enum class Mode { kShared, kExclusive };

  // Nothing, if someone else holds it.
  static absl::StatusOr<std::optional<FileLock>> Try(const fs::path& path, Mode mode);
  static absl::StatusOr<FileLock> Wait(const fs::path& path, Mode mode, const Cancelled& cancelled);
  // Takes the lock for an instant to find out.
  static bool IsHeld(const fs::path& path);

  int fd() const { return file_.get(); }

 private:
  explicit FileLock(UniqueFd file) : file_(std::move(file)) {}
  UniqueFd file_;
};

}  // namespace bench
