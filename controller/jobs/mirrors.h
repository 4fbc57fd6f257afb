#pragma once

#include <absl/time/time.h>

#include <condition_variable>
#include <map>
#include <mutex>

#include "controller/jobs/mirror.h"

namespace bench {

// The mirrors of all projects, with a memory of what git has said. A submission of known commits
// runs no git.
class Mirrors {
 public:
  static constexpr absl::Duration kKeepUnused = absl::Hours(30 * 24);
  // While there is one, nothing is tidied away. Take it before pinning, and keep it until the
  // database knows what was pinned.
  using Hold = std::shared_ptr<void>;
  using NeededObjects = std::function<absl::StatusOr<std::set<std::string>>()>;

  explicit Mirrors(fs::path root) : root_(std::move(root)) {}
  fs::path Folder(const std::string& scope) const { return root_ / scope; }
  Hold TakeHold();
  // As Mirror's, for each. A mirror that is long unused goes whole. It does nothing if they are
  // held.
  absl::Status Tidy(const NeededObjects& needed, const Cancelled& cancelled);

 private:
  struct Shared {
    std::map<std::string, v1::Side> commits;                            // As of the last fetch.
    std::map<fs::path, std::pair<std::string, std::string>> snapshots;  // A stamp, and the tree.
  };

 public:
  // One submission's use of one mirror.
  class Visit {
   public:
    Visit(Mirrors& mirrors, const std::string& scope, Mirror::Source source);

    // As Mirror's.
    absl::StatusOr<v1::Side> Pin(const std::string& ref,
                                 const std::vector<std::string>& trusted_refs);
    absl::StatusOr<std::string> MergeBase(const v1::Side& base, const v1::Side& candidate);
    absl::StatusOr<std::vector<std::string>> FirstParents(const v1::Side& first,
                                                          const v1::Side& last);
    absl::StatusOr<std::map<std::string, std::string>> Reverts(const v1::Side& first,
                                                               const v1::Side& last);
    absl::StatusOr<std::string> Snapshot(const fs::path& folder);
    absl::StatusOr<std::string> SnapshotFile(const fs::path& file);

   private:
    absl::Status Enter();

    Hold hold_;
    std::mutex& memory_mutex_;
    Shared& shared_;
    fs::path folder_;
    Mirror::Source source_;

    std::optional<Mirror> mirror_;
  };

 private:
  Shared& SharedOf(const std::string& scope);

  fs::path root_;
  std::mutex mutex_;
  std::map<std::string, Shared> by_scope_;
  std::condition_variable released_;
  int holds_ = 0;
  bool is_tidying_ = false;
};

}  // namespace bench
