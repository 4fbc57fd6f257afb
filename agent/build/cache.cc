#include "agent/build/cache.h"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <unistd.h>

#include <map>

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

// Removes unfinished work, then entries in the order of their last use, while `should_go` says so.
absl::Status Evict(const fs::path& layout,
                   const std::function<bool(fs::file_time_type)>& should_go) {
  RETURN_IF_ERROR(RemoveTree(layout / kWork));
  std::multimap<fs::file_time_type, fs::path> entries;
  std::error_code error;
  for (const auto& kind : fs::directory_iterator(layout, error)) {
    for (const auto& entry : fs::directory_iterator(kind, error))
      entries.emplace(entry.last_write_time(error), entry);
  }
  for (const auto& [last_use, entry] : entries) {
    if (!should_go(last_use)) break;
    // Move it out first: a half-removed entry would look whole.
    RETURN_IF_ERROR(Rename(entry, layout / kWork));
    RETURN_IF_ERROR(RemoveTree(layout / kWork));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Cache> Cache::Open(const fs::path& root) {
  const auto oldest = fs::file_time_type::clock::now() - kKeepUnused;
  RETURN_IF_ERROR(Evict(root / kLayout, [&](auto last_use) { return last_use < oldest; }));
  return Cache(root / kLayout);
}

absl::StatusOr<uint64_t> Cache::MakeRoom(const fs::path& root, uint64_t wanted_bytes) {
  RETURN_IF_ERROR(MakeFolders(root));
  std::error_code error;
  const auto is_short = [&](auto...) { return fs::space(root, error).available < wanted_bytes; };
  if (is_short()) RETURN_IF_ERROR(Evict(root / kLayout, is_short));
  const uint64_t free_bytes = fs::space(root, error).available;
  if (error) return SystemError("look at the disk of " + root.string(), error.value());
  return free_bytes;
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

std::string Cache::Recall(const std::string& kind, const std::string& key) const {
  MarkUsed(root_ / kind / key);
  return ReadSystemFile(root_ / kind / key);
}

absl::Status Cache::Note(const std::string& kind, const std::string& key,
                         const std::string& text) const {
  return WriteFile(root_ / kind / key, text);
}

std::optional<double> Cache::RecallSeconds(const std::string& key) const {
  double seconds = 0;
  if (!absl::SimpleAtod(Recall(kDurations, key), &seconds)) return std::nullopt;
  return seconds;
}

void Cache::NoteSeconds(const std::string& key, double seconds) const {
  Note(kDurations, key, std::to_string(seconds)).IgnoreError();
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
