#pragma once

#include "controller/jobs/branch.h"
#include "controller/jobs/mirrors.h"
#include "controller/jobs/projects.h"
#include "controller/store/store.h"

namespace bench {

struct PullRequestCommit {
  int64_t pull = 0;
  std::string base_branch;
  std::string head;    // In full, as it was when the job was asked for.
  std::string commit;  // The start of that, or of an ancestor. Empty for the head.
};

// Turns what a user asked for into a job in which nothing can move any more. Any thread may call
// it.
class Submitter {
 public:
  Submitter(Store& store, const fs::path& mirrors, Projects projects)
      : store_(store), mirrors_(mirrors), branches_(mirrors), projects_(std::move(projects)) {}

  const Projects& projects() const { return projects_; }
  Branches& branches() { return branches_; }
  absl::StatusOr<v1::JobSpec> Pin(const v1::Submission& submission, const Cancelled& cancelled);
  // As Pin of the base branch and `pr:N`, but with that commit, whatever has been pushed since.
  absl::StatusOr<v1::JobSpec> PinPullRequest(v1::Submission submission,
                                             const PullRequestCommit& wanted,
                                             const Cancelled& cancelled);
  // From the submission's base to its candidate, both included: commits by first parents, or
  // releases of one kind. `reverts` gets those of Mirror::Reverts.
  absl::StatusOr<std::vector<std::string>> RefsBetween(
      const v1::Submission& submission, const Cancelled& cancelled,
      std::map<std::string, std::string>* reverts = nullptr);
  // Fetches the project's default branch, if it can. Gives the project's name.
  absl::StatusOr<std::string> Refresh(const v1::ProjectChoice& project, const Cancelled& cancelled);
  // Of two releases. Nothing if the repository or a tag can't be had.
  std::optional<v1::LikelyCommits> CommitsBetweenTags(const v1::JobSpec& spec,
                                                      const std::string& case_name,
                                                      const Cancelled& cancelled);
  // Whether the two commits differ where the profile says that its Python package is.
  absl::StatusOr<bool> TouchesPython(const v1::JobSpec& spec, const Profile& profile,
                                     const Cancelled& cancelled) const;

  fs::path MirrorFolder(const v1::JobSpec& spec) const { return mirrors_.Folder(spec.scope()); }
  Mirrors::Hold HoldMirrors() { return mirrors_.TakeHold(); }
  absl::Status TidyMirrors(const Mirrors::NeededObjects& needed, const Cancelled& cancelled) {
    return mirrors_.Tidy(needed, cancelled);
  }

 private:
  absl::StatusOr<v1::JobSpec> PinSides(const v1::Submission& submission, const Profile& profile,
                                       const PullRequestCommit* wanted, const Cancelled& cancelled);
  absl::StatusOr<v1::Side> PinRef(const std::string& ref, const Profile& profile,
                                  const v1::JobSpec& spec, Mirrors::Visit& mirror,
                                  const Cancelled& cancelled);
  // The same, with the commands that build it for the spec's work.
  absl::StatusOr<v1::Side> PinSide(const std::string& ref, bool is_candidate,
                                   const Profile& profile, const v1::JobSpec& spec,
                                   Mirrors::Visit& mirror, const Cancelled& cancelled);
  // Adds the git dependencies, the patches, and what follows from the files that differ.
  absl::Status Complete(const Profile& profile, const Cancelled& cancelled,
                        v1::JobSpec& spec) const;
  // Chooses the commit whose benchmark code both sides run.
  absl::Status PinBenchmarks(const Profile& profile, Mirrors::Visit& mirror,
                             const Cancelled& cancelled, v1::JobSpec& spec);

  Store& store_;
  Mirrors mirrors_;
  Branches branches_;
  Projects projects_;
};

}  // namespace bench
