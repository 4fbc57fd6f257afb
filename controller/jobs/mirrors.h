#pragma once

#include <map>
#include <mutex>

#include "controller/jobs/mirror.h"

namespace bench {

// The mirrors of all projects, with a memory of what git has said. A submission of known commits
// runs no git, and so does not wait for another's fetch.
class Mirrors {
 public:
  explicit Mirrors(fs::path root) : root_(std::move(root)) {}
  fs::path Folder(const std::string& scope) const { return root_ / scope; }

 private:
  struct Shared {
    std::mutex in_use;                        // Of the mirror. The rest is under `mutex_`.
    std::map<std::string, v1::Side> commits;  // As of the last fetch.
    std::map<fs::path, std::pair<std::string, std::string>> snapshots;  // A stamp, and the tree.
  };

 public:
  // One submission's use of one mirror. From its first need of git on, it has the mirror to itself.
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

   private:
    absl::Status Enter();

    std::mutex& memory_mutex_;
    Shared& shared_;
    fs::path folder_;
    Mirror::Source source_;
    std::unique_lock<std::mutex> turn_;
    std::optional<Mirror> mirror_;
  };

 private:
  Shared& SharedOf(const std::string& scope);

  fs::path root_;
  std::mutex mutex_;
  std::map<std::string, Shared> by_scope_;
};

}  // namespace bench
