#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>

#include "controller/jobs/profile.h"

namespace bench {

// A project's default branch by first parents, as its mirror last saw it. A commit's index is its
// place.
struct Branch {
  static constexpr int kMostCommits = 20'000;

  struct Commit {
    std::string id;
    int64_t unix_seconds = 0;
    std::string subject;
    std::string tag;  // Of a release, if it is one.
  };

  std::optional<int> PlaceOf(const std::string& commit) const;
  // Of a tag, a commit or the branch's name. Bad input if that is not on the branch.
  absl::StatusOr<int> Find(const std::string& ref) const;
  // The last place before that one which is a release.
  std::optional<int> ReleaseBefore(int place) const;

  std::string project;
  std::string name;
  fs::path mirror;              // Empty if it is known only from a backup.
  std::vector<Commit> commits;  // The oldest first. Never empty.
  std::unordered_map<std::string, int> places;
};

// Reads them from the mirrors, and never fetches. Any thread may call it.
class Branches {
 public:
  static constexpr size_t kMostSavedBytes = 256 * kMiB;

  explicit Branches(fs::path mirrors) : mirrors_(std::move(mirrors)) {}

  // So that the mirror can be found by the project's name, and its releases be told.
  static absl::Status NoteProject(const fs::path& mirror, const Profile& profile);
  // Those that have a branch.
  std::set<std::string> Projects();
  // From the mirror of that project, or if it is empty of any, that was used last. Without one, as
  // a restored backup had it. Null if neither has commits.
  std::shared_ptr<const Branch> Of(const std::string& project);

  // All projects' branches as JSON, for a backup, which has no mirrors.
  std::string Save();
  absl::Status Restore(const std::string& saved);

 private:
  std::shared_ptr<const Branch> OfMirror(const std::string& project);
  fs::path RestoredFile() const { return mirrors_.parent_path() / "restored-branches.json"; }
  std::vector<std::shared_ptr<const Branch>> Restored();

  fs::path mirrors_;
  std::mutex mutex_;
  // By mirror, with the refs that each was read from.
  std::map<fs::path, std::pair<std::string, std::shared_ptr<const Branch>>> known_;
  std::optional<std::vector<std::shared_ptr<const Branch>>> restored_;  // Once they are read.
};

}  // namespace bench
