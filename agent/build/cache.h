#pragma once

#include <optional>
#include <string>

#include "base/files.h"

namespace bench {

// Folders by kind and key. An entry is filled elsewhere and then moved into place, so it is whole
// or absent however the agent ends. One agent uses a cache at a time.
class Cache {
 public:
  // Removes what an earlier agent left unfinished, and entries unused for 30 days.
  static absl::StatusOr<Cache> Open(const fs::path& root);

  // Removes entries, the longest unused first, until the disk has `wanted_bytes` free. Gives the
  // free bytes. No Cache may be open.
  static absl::StatusOr<uint64_t> MakeRoom(const fs::path& root, uint64_t wanted_bytes);

  std::optional<fs::path> Find(const std::string& kind, const std::string& key) const;
  // For work in progress. All such folders have paths of one length.
  absl::StatusOr<TemporaryFolder> NewFolder() const;
  // Replaces an entry that is there. Returns the entry's path.
  absl::StatusOr<fs::path> Keep(const std::string& kind, const std::string& key,
                                TemporaryFolder folder) const;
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
  explicit Cache(fs::path root) : root_(std::move(root)) {}
  fs::path root_;
};

}  // namespace bench
