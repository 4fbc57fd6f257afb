#include "agent/build/cache.h"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/unique_fd.h"

namespace bench {
namespace {

constexpr const char* kLayout = "v1";
constexpr const char* kWork = "work";
constexpr const char* kDurations = "durations";
constexpr auto kKeepUnused = std::chrono::days(30);

void MarkUsed(const fs::path& entry) {
  std::error_code ignored;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
}

}  // namespace

absl::StatusOr<Cache> Cache::Open(const fs::path& root) {
  Cache cache(root / kLayout);
  RETURN_IF_ERROR(RemoveTree(cache.root_ / kWork));
  ASSIGN_OR_RETURN(const TemporaryFolder bin, cache.NewFolder());
  const auto oldest = fs::file_time_type::clock::now() - kKeepUnused;
  std::error_code error;
  for (const auto& kind : fs::directory_iterator(cache.root_, error)) {
    for (const auto& entry : fs::directory_iterator(kind, error)) {
      if (entry.last_write_time(error) >= oldest) continue;
      // Move it out first: a half-removed entry would look whole.
      RETURN_IF_ERROR(Rename(entry, bin.path() / "old"));
      RETURN_IF_ERROR(RemoveTree(bin.path() / "old"));
    }
  }
  return cache;
}

std::optional<fs::path> Cache::Find(const std::string& kind, const std::string& key) const {
  fs::path entry = root_ / kind / key;
  if (!IsFolder(entry)) return std::nullopt;
  MarkUsed(entry);
  return entry;
}

absl::StatusOr<TemporaryFolder> Cache::NewFolder() const {
  return TemporaryFolder::Create(root_ / kWork);
}

absl::StatusOr<fs::path> Cache::Keep(const std::string& kind, const std::string& key,
                                     TemporaryFolder folder) const {
  fs::path entry = root_ / kind / key;
  RETURN_IF_ERROR(MakeFolders(entry.parent_path()));
  std::error_code ignored;
  fs::permissions(folder.path(), fs::perms::owner_all, fs::perm_options::add, ignored);
  // An entry must survive a power cut whole, and its write-back must not disturb a measurement.
  const UniqueFd disk(open(root_.c_str(), O_RDONLY | O_CLOEXEC));
  if (syncfs(disk.get()) != 0) return SystemError("flush " + root_.string());
  ASSIGN_OR_RETURN(const TemporaryFolder bin, NewFolder());
  if (Exists(entry)) RETURN_IF_ERROR(Rename(entry, bin.path() / "old"));
  RETURN_IF_ERROR(Rename(folder.path(), entry));
  MarkUsed(entry);
  return entry;
}

std::optional<double> Cache::RecallSeconds(const std::string& key) const {
  double seconds = 0;
  if (!absl::SimpleAtod(ReadSystemFile(root_ / kDurations / key), &seconds)) return std::nullopt;
  return seconds;
}

void Cache::NoteSeconds(const std::string& key, double seconds) const {
  WriteFile(root_ / kDurations / key, std::to_string(seconds)).IgnoreError();
}

absl::StatusOr<fs::path> Cache::FindOrMake(
    const std::string& kind, const std::string& key,
    const std::function<absl::Status(const fs::path&)>& fill) const {
  if (std::optional<fs::path> entry = Find(kind, key)) return *std::move(entry);
  ASSIGN_OR_RETURN(TemporaryFolder folder, NewFolder());
  RETURN_IF_ERROR(fill(folder.path()));
  return Keep(kind, key, std::move(folder));
}

}  // namespace bench
