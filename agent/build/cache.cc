#include "agent/build/cache.h"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/unique_fd.h"

namespace bench {
namespace {

constexpr const char* kSizes = "sizes";
constexpr const char* kWork = "work";
constexpr const char* kBin = "bin";
constexpr const char* kDurations = "durations";
constexpr auto kKeepUnused = std::chrono::days(30);

void MarkUsed(const fs::path& entry) {
  std::error_code ignored;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
}

uint64_t BytesOnDisk(const fs::path& folder) {
  constexpr uint64_t kBlockBytes = 512;
  uint64_t bytes = 0;
  std::set<ino_t> linked;
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied, error),
       end;
       entry != end; entry.increment(error)) {
    struct stat file{};
    lstat(entry->path().c_str(), &file);
    if (file.st_nlink < 2 || linked.insert(file.st_ino).second)
      bytes += file.st_blocks * kBlockBytes;
  }
  return bytes;
}

std::string SizeKey(const fs::path& entry) {
  return entry.parent_path().filename().string() + "-" + entry.filename().string();
}

}  // namespace

absl::Status Cache::Claim(const Cancelled& gives_up) {
  RETURN_IF_ERROR(MakeFolders(root_));
  ASSIGN_OR_RETURN(lock_, FileLock::Wait(root_ / "lock", FileLock::Mode::kExclusive, gives_up));
  return RemoveTree(root_ / kWork);
}

absl::StatusOr<Cache> Cache::Open(const fs::path& root, uint64_t max_bytes) {
  Cache cache(root);
  cache.max_bytes_ = max_bytes;
  RETURN_IF_ERROR(cache.Claim({}));
  RETURN_IF_ERROR(cache.MakeRoom());
  return cache;
}

absl::StatusOr<uint64_t> Cache::Prune(const fs::path& root, Bounds bounds) {
  Cache cache(root);
  const absl::Status claimed = cache.Claim([] { return true; });
  if (absl::IsCancelled(claimed))
    return Failure("a job is using the cache. Wait for it to end, or cancel it.");
  RETURN_IF_ERROR(claimed);
  RETURN_IF_ERROR(cache.Trim(bounds));
  std::error_code error;
  const uint64_t free_bytes = fs::space(root, error).available;
  if (error) return SystemError("look at the disk of " + root.string(), error.value());
  return free_bytes;
}

std::map<std::string, Cache::Usage> Cache::Measure(const fs::path& root) {
  std::map<std::string, Usage> kinds;
  for (const Entry& entry : Cache(root).Entries()) {
    Usage& usage = kinds[entry.path.parent_path().filename()];
    usage = {usage.entries + 1, usage.bytes + entry.bytes};
  }
  return kinds;
}

std::vector<Cache::Entry> Cache::Entries() const {
  const auto oldest = fs::file_time_type::clock::now() - kKeepUnused;
  std::vector<Entry> entries;
  std::error_code error;
  for (const auto& kind : fs::directory_iterator(root_, error)) {
    if (kind.path().filename() == kWork || kind.path().filename() == kBin) continue;
    for (const auto& found : fs::directory_iterator(kind, error)) {
      Entry entry{found, found.last_write_time(error), 0};
      if (!found.is_directory(error)) {
        if (entry.last_use < oldest) fs::remove(found, error);
        continue;
      }
      // Walking through every entry would take seconds for each job.
      if (!absl::SimpleAtoi(Recall(kSizes, SizeKey(found)), &entry.bytes)) {
        entry.bytes = BytesOnDisk(found);
        if (lock_) Note(kSizes, SizeKey(found), std::to_string(entry.bytes)).IgnoreError();
      }
      entries.push_back(std::move(entry));
    }
  }
  std::ranges::sort(entries, {}, &Entry::last_use);
  return entries;
}

absl::Status Cache::Trim(Bounds bounds) const {
  const auto oldest = fs::file_time_type::clock::now() - kKeepUnused;
  const std::vector<Entry> entries = Entries();
  uint64_t bytes = 0;
  for (const Entry& entry : entries) bytes += entry.bytes;
  // A rename needs no room on a full disk, as a new folder would.
  const fs::path bin = root_ / kBin;
  RETURN_IF_ERROR(RemoveTree(bin));
  for (const Entry& entry : entries) {
    std::error_code ignored;
    const bool is_short = fs::space(root_, ignored).available < bounds.min_free_bytes;
    const bool is_over = bytes > bounds.max_bytes || bounds.max_bytes == 0;
    if (entry.last_use >= oldest && !is_over && !is_short) break;
    if (in_use_.contains(entry.path)) continue;
    // Move it out first: a half-removed entry would look whole.
    RETURN_IF_ERROR(Rename(entry.path, bin));
    RETURN_IF_ERROR(RemoveTree(bin));
    fs::remove(root_ / kSizes / SizeKey(entry.path), ignored);
    bytes -= entry.bytes;
  }
  return absl::OkStatus();
}

absl::Status Cache::MakeRoom() const {
  constexpr uint64_t kWantedFreeBytes = 1'000'000'000;
  std::error_code ignored;
  return Trim(
      {max_bytes_, std::min<uint64_t>(kWantedFreeBytes, fs::space(root_, ignored).capacity / 3)});
}

std::optional<fs::path> Cache::Find(const std::string& kind, const std::string& key) const {
  fs::path entry = root_ / kind / key;
  if (!IsFolder(entry)) return std::nullopt;
  MarkUsed(entry);
  in_use_.insert(entry);
  return entry;
}

absl::StatusOr<TemporaryFolder> Cache::NewFolder() const {
  return TemporaryFolder::Create(root_ / kWork);
}

void Cache::Discard(TemporaryFolder folder) const {
  constexpr uintmax_t kAmpleBytes = uintmax_t{30} << 30;
  std::error_code unknown;
  const fs::space_info disk = fs::space(root_, unknown);
  discarded_.push_back(std::move(folder));
  if (unknown || disk.available < std::max(kAmpleBytes, disk.capacity / 8)) discarded_.clear();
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
  ASSIGN_OR_RETURN(TemporaryFolder bin, NewFolder());
  if (Exists(entry)) RETURN_IF_ERROR(Rename(entry, bin.path() / "old"));
  fs::remove(root_ / kSizes / SizeKey(entry), ignored);
  RETURN_IF_ERROR(Rename(folder.path(), entry));
  Discard(std::move(bin));
  MarkUsed(entry);
  in_use_.insert(entry);
  RETURN_IF_ERROR(MakeRoom());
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
