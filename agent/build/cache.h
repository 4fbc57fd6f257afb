#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/file_lock.h"
#include "base/files.h"

namespace bench {

// Folders by kind and key. An entry is filled elsewhere and then moved into place, so it is whole
// or absent however the agent ends. One agent uses a cache at a time.
class Cache {
 public:
  // When entries must go. Those that were unused for the longest go first.
  struct Bounds {
    uint64_t max_bytes = UINT64_MAX;
    uint64_t min_free_bytes = 0;  // Of the disk.
  };
  struct Usage {
    size_t entries = 0;
    uint64_t bytes = 0;
  };

  // Removes what an earlier agent left unfinished, and entries unused for 30 days. Now and after
  // each Keep, it trims the cache to `max_bytes`, and leaves some of the disk free.
  static absl::StatusOr<Cache> Open(const fs::path& root, uint64_t max_bytes = UINT64_MAX);
  // Trims a cache that nobody has open, and refuses any other. Gives the disk's free bytes.
  static absl::StatusOr<uint64_t> Prune(const fs::path& root, Bounds bounds);
  // By kind. It may be asked while a job runs.
  static std::map<std::string, Usage> Measure(const fs::path& root);

  // Spares the entries that this object has found or kept.
  absl::Status Trim(Bounds bounds) const;

  std::optional<fs::path> Find(const std::string& kind, const std::string& key) const;
  // For work in progress. All such folders have paths of one length.
  absl::StatusOr<TemporaryFolder> NewFolder() const;
  // Replaces an entry that is there. Returns the entry's path.
  absl::StatusOr<fs::path> Keep(const std::string& kind, const std::string& key,
                                TemporaryFolder folder) const;
  // Removing a large build takes a minute, for which no verdict should wait. So if the disk has
  // room, the folder stays until this object ends.
  void Discard(TemporaryFolder folder) const;
  // The entry, made by `fill` in an empty folder if it is missing.
  absl::StatusOr<fs::path> FindOrMake(
      const std::string& kind, const std::string& key,
      const std::function<absl::Status(const fs::path&)>& fill) const;

  // A short text about an entry. Empty if there is none.
  std::string Recall(const std::string& kind, const std::string& key) const;
  absl::Status Note(const std::string& kind, const std::string& key, const std::string& text) const;
  // How long the work that `key` names took the last time, for an estimate.
  std::optional<double> RecallSeconds(const std::string& key) const;
  void NoteSeconds(const std::string& key, double seconds) const;

 private:
  struct Entry {
    fs::path path;
    fs::file_time_type last_use;
    uint64_t bytes;
  };

  explicit Cache(const fs::path& root) : root_(root / "v1") {}

  // Takes the lock, and removes unfinished work.
  absl::Status Claim(const Cancelled& gives_up);
  // The longest unused first. Removes old notes on the way.
  std::vector<Entry> Entries() const;
  absl::Status MakeRoom() const;
  fs::path root_;
  uint64_t max_bytes_ = UINT64_MAX;
  std::optional<FileLock> lock_;
  mutable std::set<fs::path> in_use_;
  mutable std::vector<TemporaryFolder> discarded_;  // After the lock, so that they go before it.
};

}  // namespace bench
