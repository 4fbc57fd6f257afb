#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/git.h"
#include "controller/jobs/remote.h"
#include "controller/jobs/reverts.h"
#include "proto/job.pb.h"

namespace bench {

// The controller's bare copy of a project's repository. It also holds snapshots of folders, so
// that all which an agent needs is a git tree. The repository itself is only ever read. Several
// threads may each have a Mirror of one folder.
class Mirror {
 public:
  // In its folder, once it has fetched.
  static constexpr const char* kDefaultBranchFile = "default-branch";

  struct Source {
    std::string repository;
    v1::Settings settings;  // For the timeout and the retries of a fetch.
    Cancelled cancelled;
  };

  // Creates the mirror if need be, and fetches nothing yet.
  static absl::StatusOr<Mirror> Open(const fs::path& folder, const Source& source);
  // Lets go of all pinned objects but `needed`, and frees their room. Nobody else may be pinning.
  // Gives how many it kept.
  static absl::StatusOr<size_t> Tidy(const fs::path& folder, const std::set<std::string>& needed,
                                     const Cancelled& cancelled);

  // Fills in commit, tree and trust. `ref` is a revision, `pr:N`, "." for a local working tree,
  // or empty for the default branch. What is pinned stays until Tidy, even after a force-push.
  // The full id of a commit that the mirror has needs no fetch.
  absl::StatusOr<v1::Side> Pin(const std::string& ref,
                               const std::vector<std::string>& trusted_refs);
  absl::StatusOr<std::string> MergeBase(const v1::Side& base, const v1::Side& candidate);
  // The commits after `first` and up to `last`, by first parents, oldest first. Bad input unless
  // `first` is an ancestor of `last`.
  absl::StatusOr<std::vector<std::string>> FirstParents(const v1::Side& first,
                                                        const v1::Side& last);
  // Among those commits: for each that a later one reverts, that one.
  absl::StatusOr<std::map<std::string, std::string>> Reverts(const v1::Side& first,
                                                             const v1::Side& last) {
    return FindReverts(git_, first.commit() + ".." + last.commit());
  }
  // As SnapshotFolder, and pinned.
  absl::StatusOr<std::string> Snapshot(const fs::path& folder);
  // A tree that has only that file.
  absl::StatusOr<std::string> SnapshotFile(const fs::path& file);
  bool has_fetched() const { return has_fetched_; }

 private:
  Mirror(const fs::path& folder, const Source& source)
      : folder_(folder),
        repository_(source.repository),
        settings_(source.settings),
        cancelled_(source.cancelled),
        git_(folder, source.cancelled),
        remote_(folder, repository_, settings_, cancelled_) {}

  absl::Status FetchAll();
  absl::Status Update();
  std::optional<std::string> Commit(const std::string& revision);
  absl::StatusOr<std::string> Resolve(const std::string& ref);
  // Sets the side's tree, with what follows from it.
  absl::Status AddTree(bool with_edits, v1::Side& side);
  absl::StatusOr<bool> IsReached(const std::string& commit, std::vector<std::string> globs);
  absl::Status Keep(const std::string& object);
  // A sentence for an error about a commit that is not there. Empty unless the mirror is shallow.
  std::string ShallowHint() const;

  fs::path folder_;
  std::string repository_;
  v1::Settings settings_;
  Cancelled cancelled_;
  Git git_;
  Remote remote_;
  bool has_fetched_ = false;
  std::string default_branch_;
};

}  // namespace bench
