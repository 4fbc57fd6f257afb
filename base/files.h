// Files and folders, with errors that name the path.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/status.h"

namespace bench {

namespace fs = std::filesystem;

inline constexpr size_t kMiB = size_t{1} << 20;

// A file that is missing, unreadable or longer than `max_bytes` is bad input.
absl::StatusOr<std::string> ReadFile(const fs::path& path, size_t max_bytes);
// The same, for a short one that a person may have saved: up to 1 MiB, without a byte order mark.
absl::StatusOr<std::string> ReadText(const fs::path& path);
// The same, without the white space around it. An empty one is bad input.
absl::StatusOr<std::string> ReadSecret(const fs::path& file);
// A short system file such as those in /proc, trimmed. Empty if it cannot be read.
std::string ReadSystemFile(const fs::path& path);
enum class Readers { kAnyone, kOwner };
// Readers see the old content or the new, never a part, also after a power cut. Makes the folders
// on the way.
absl::Status WriteFile(const fs::path& path, std::string_view content,
                       Readers readers = Readers::kAnyone);

// `folder / name`. Bad input if `name` could lead out of the folder.
absl::StatusOr<fs::path> PathWithin(const fs::path& folder, const fs::path& name);
// Empty unless `inner` is `outer` or lies within it.
fs::path RelativeTo(const fs::path& inner, const fs::path& outer);
bool Exists(const fs::path& path);
bool IsFolder(const fs::path& path);
absl::Status MakeFolders(const fs::path& path);
absl::Status Rename(const fs::path& from, const fs::path& to);
// Follows no link, and gets through folders that were made unwritable. A missing path is fine.
absl::Status RemoveTree(const fs::path& path);

// A new folder, removed with all that is in it when this ends.
class TemporaryFolder {
 public:
  static absl::StatusOr<TemporaryFolder> Create(const fs::path& parent);
  TemporaryFolder(TemporaryFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  TemporaryFolder& operator=(TemporaryFolder&& other) noexcept {
    path_.swap(other.path_);
    return *this;
  }
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  explicit TemporaryFolder(fs::path path) : path_(std::move(path)) {}
  fs::path path_;
};

}  // namespace bench
