#include "controller/jobs/mirror.h"

#include <absl/strings/ascii.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/pause.h"
#include "base/text.h"
#include "controller/jobs/checkout.h"
#include "controller/jobs/exports.h"

namespace bench {
namespace {

// The repository's HEAD, which may be on no branch.
constexpr const char* kTheirHead = "refs/their/HEAD";

// A commit can claim any date. This is the end of the year 9999.
constexpr int64_t kLatestUnixSeconds = 253402300799;

bool IsFullId(const std::string& ref) {
  return ref.size() == 40 && std::ranges::all_of(ref, absl::ascii_isxdigit);
}

std::optional<std::string> PullRequestRef(const std::string& ref) {
  if (!Lowercase(ref).starts_with("pr:")) return std::nullopt;
  return "refs/pull/" + ref.substr(3) + "/head";
}

// A working copy's HEAD is whatever was last checked out, which may be a stranger's pull request.
std::optional<std::string> UsualBranch(const Git& working_copy) {
  // The checkout of a pull request in CI has no local branch.
  std::vector<std::string> names = {"main", "master", "origin/main", "origin/master"};
  if (const auto origin =
          working_copy.Ask({"symbolic-ref", "--short", "refs/remotes/origin/HEAD"})) {
    names.insert(names.begin(), {origin->substr(origin->find('/') + 1), *origin});
  }
  for (const std::string& name : names) {
    if (working_copy.Ask({"rev-parse", "--verify", "--quiet", "--end-of-options", name}))
      return name;
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<Mirror> Mirror::Open(const fs::path& folder, const Source& source) {
  if (!Exists(folder)) {
    ASSIGN_OR_RETURN(const TemporaryFolder staged, TemporaryFolder::Create(folder.parent_path()));
    RETURN_IF_ERROR(Git(staged.path()).Run({"init", "--bare", "--template="}).status());
    RETURN_IF_ERROR(WriteFile(staged.path() / "info/attributes", kVerbatimAttributes));
    RETURN_IF_ERROR(Git(staged.path()).Run({"symbolic-ref", "HEAD", kTheirHead}).status());
    // Another submission may have been first.
    if (const absl::Status moved = Rename(staged.path(), folder); !Exists(folder)) return moved;
  }
  std::error_code ignored;
  fs::last_write_time(folder, fs::file_time_type::clock::now(), ignored);
  Mirror mirror(folder, source);
  mirror.default_branch_ = ReadSystemFile(folder / kDefaultBranchFile);
  return mirror;
}

absl::StatusOr<size_t> Mirror::Tidy(const fs::path& folder, const std::set<std::string>& needed,
                                    const Cancelled& cancelled) {
  // What a killed controller left behind.
  std::error_code ignored;
  const auto oldest = fs::file_time_type::clock::now() - std::chrono::days(1);
  for (const auto& entry : fs::directory_iterator(folder / "indexes", ignored)) {
    if (entry.last_write_time(ignored) < oldest) RETURN_IF_ERROR(RemoveTree(entry));
  }

  const Git git(folder, cancelled);
  ASSIGN_OR_RETURN(
      const std::string refs,
      git.Run({"for-each-ref", "--format=%(objectname) %(refname)", "refs/pinned", "refs/pull"}));
  std::string deletions;
  size_t kept = 0;
  for (const std::string& line : Split(refs, '\n')) {
    const size_t space = line.find(' ');
    if (needed.contains(line.substr(0, space))) {
      ++kept;
    } else {
      deletions += "delete" + line.substr(space) + "\n";
    }
  }
  if (!deletions.empty())
    RETURN_IF_ERROR(git.Fed(deletions).Run({"update-ref", "--stdin"}).status());
  RETURN_IF_ERROR(
      git.Run({"gc", "--quiet", "--prune=now", deletions.empty() ? "--auto" : "--no-auto"})
          .status());
  return kept;
}

absl::Status Mirror::Update() {
  if (std::exchange(has_fetched_, true)) return absl::OkStatus();
  for (int attempt = 1;; ++attempt) {
    absl::Status fetched = FetchAll();
    if (!absl::IsFailedPrecondition(fetched) || remote_.has_timed_out() ||
        attempt >= settings_.fetch_attempts())
      return fetched;
    RETURN_IF_ERROR(Pause(settings_.fetch_retry_delay_seconds(), cancelled_));
  }
}

absl::Status Mirror::FetchAll() {
  const bool is_local = !IsGitUrl(repository_);
  const auto head = remote_.List("HEAD");
  if (!head.ok() && !absl::IsCancelled(head.status())) {
    const std::string cause = Message(head.status());
    if (is_local)
      return BadInput("{} is not a git repository that can be read.\n{}", repository_, cause);
    return Failure("cannot reach the repository. Check the network, or pass --repo PATH.\n{}",
                   cause);
  }
  RETURN_IF_ERROR(head.status());

  std::vector<std::string> refspecs = {"refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*"};
  if (is_local) refspecs.emplace_back("refs/remotes/*:refs/remotes/*");
  if (!head->empty()) refspecs.push_back(std::string("HEAD:") + kTheirHead);
  const absl::Status fetched = remote_.Fetch(refspecs);
  if (absl::IsFailedPrecondition(fetched) && is_local &&
      Git(repository_).Ask({"config", "--get-regexp", R"(^remote\..*\.promisor$)"})) {
    return BadInput(
        "{} is a partial clone, which lacks the files of other commits. Pass its URL as --repo, or "
        "clone it without --filter.",
        repository_);
  }
  RETURN_IF_ERROR(fetched);

  constexpr std::string_view kNamesBranch = "ref: refs/heads/";
  const std::string before = std::exchange(default_branch_, "");
  if (head->starts_with(kNamesBranch)) {
    default_branch_ = head->substr(0, head->find('\t')).substr(kNamesBranch.size());
  }
  if (is_local && (default_branch_.empty() || Exists(fs::path(repository_) / ".git"))) {
    default_branch_ = UsualBranch(Git(repository_, cancelled_)).value_or(default_branch_);
  }
  return default_branch_ == before ? absl::OkStatus()
                                   : WriteFile(folder_ / kDefaultBranchFile, default_branch_);
}

std::optional<std::string> Mirror::Commit(const std::string& revision) {
  return git_.Ask({"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"});
}

absl::StatusOr<std::string> Mirror::Resolve(const std::string& ref) {
  if (const auto pull = PullRequestRef(ref)) {
    const bool is_number =
        ref.size() > 3 && std::all_of(ref.begin() + 3, ref.end(), absl::ascii_isdigit);
    if (is_number) {
      ASSIGN_OR_RETURN(const bool is_there, remote_.FetchIfThere(*pull + ":" + *pull, *pull));
      if (auto commit = is_there ? Commit(*pull) : std::nullopt) return *commit;
    }
    return BadInput("unknown ref {}: the repository has no {}.", Quote(ref), Quote(*pull));
  }

  const auto branch = Commit("refs/heads/" + ref);
  const auto tag = Commit("refs/tags/" + ref);
  if (branch && tag && branch != tag) {
    return BadInput("{} is both a branch and a tag. Write {} or {}.", Quote(ref),
                    Quote("refs/heads/" + ref), Quote("refs/tags/" + ref));
  }
  if (branch) return *branch;
  if (tag) return *tag;
  if (auto commit = ref.starts_with('^') ? std::nullopt : Commit(ref)) return *commit;
  // As `git switch` does in a clone.
  if (auto commit = Commit("refs/remotes/origin/" + ref)) return *commit;
  // A commit that no branch reaches can still be fetched by its full id.
  if (IsFullId(ref)) {
    RETURN_IF_ERROR(remote_.FetchIfThere(ref, ref).status());
    if (auto commit = Commit(ref)) return *commit;
  }
  ASSIGN_OR_RETURN(const std::string names,
                   git_.Run({"for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads",
                             "refs/tags", "refs/remotes"}));
  const bool is_path = ref.find_first_of("/.~") == 0;
  return BadInput("unknown ref {}: the repository has no such branch, tag or commit.{}{}",
                  Quote(ref),
                  is_path ? " To measure a folder, pass it as --repo, and use the ref '.'."
                          : Suggestion(ref, Split(names, '\n')),
                  ShallowHint());
}

std::string Mirror::ShallowHint() const {
  if (!Exists(folder_ / "shallow")) return "";
  return " The repository is a shallow clone, which lacks older commits. Run `git fetch "
         "--unshallow` in it.";
}

absl::Status Mirror::Keep(const std::string& object) {
  return git_.Run({"update-ref", "refs/pinned/" + object, object}).status();
}

absl::StatusOr<std::string> Mirror::Snapshot(const fs::path& folder) {
  ASSIGN_OR_RETURN(std::string tree, SnapshotFolder(folder_, folder, cancelled_));
  RETURN_IF_ERROR(Keep(tree));
  return tree;
}

absl::StatusOr<std::string> Mirror::SnapshotFile(const fs::path& file) {
  ASSIGN_OR_RETURN(const std::string blob,
                   git_.Run({"hash-object", "-w", "--no-filters", "--", file}));
  ASSIGN_OR_RETURN(
      std::string tree,
      git_.Fed(fmt::format("100644 blob {}\t{}", blob, file.filename().string()) + '\0')
          .Run({"mktree", "-z"}));
  RETURN_IF_ERROR(Keep(tree));
  return tree;
}

absl::Status Mirror::AddTree(bool with_edits, v1::Side& side) {
  Checkout::Module top{repository_, side.commit(), side.commit()};
  if (!side.trusted()) {
    top.guide = Commit("refs/heads/" + default_branch_)
                    .value_or(Commit("refs/remotes/" + default_branch_).value_or(""));
  }
  RETURN_IF_ERROR(Checkout::Fill(folder_, top, /*with_edits=*/false, settings_, cancelled_, side));
  if (with_edits) {
    const std::string committed = side.tree();
    RETURN_IF_ERROR(Checkout::Fill(folder_, top, with_edits, settings_, cancelled_, side));
    side.set_uncommitted_edits(side.tree() != committed);
    side.set_trusted(side.trusted() && !side.uncommitted_edits());
  }
  return Keep(side.tree());
}

absl::StatusOr<v1::Side> Mirror::Pin(const std::string& ref,
                                     const std::vector<std::string>& trusted_refs) {
  std::string name = ref;
  std::optional<std::string> commit = IsFullId(ref) ? Commit(ref) : std::nullopt;
  if (!commit) {
    RETURN_IF_ERROR(Update());
    if (name.empty()) name = default_branch_.empty() ? "HEAD" : default_branch_;
    ASSIGN_OR_RETURN(commit, Resolve(name == "." ? "HEAD" : name));
  }
  RETURN_IF_ERROR(Keep(*commit));
  v1::Side side;
  side.set_ref(PrintableLine(name));
  side.set_commit(*commit);
  ASSIGN_OR_RETURN(const std::string logged,
                   git_.Run({"log", "-1", "--no-show-signature", "--format=%ct %s", *commit}));
  side.set_committed_unix_seconds(
      std::clamp<int64_t>(std::strtoll(logged.c_str(), nullptr, 10), 0, kLatestUnixSeconds));
  side.set_subject(Shorten(PrintableLine(logged.substr(logged.find(' ') + 1, 1000)), 200));
  side.set_description(PrintableLine(
      git_.Ask({"describe", "--tags", "--always", "--abbrev=7", *commit}).value_or(*commit)));
  ASSIGN_OR_RETURN(const bool trusted, IsReached(*commit, trusted_refs));
  side.set_trusted(trusted);
  RETURN_IF_ERROR(AddTree(name == ".", side));
  return side;
}

absl::StatusOr<bool> Mirror::IsReached(const std::string& commit, std::vector<std::string> globs) {
  if (globs.empty())
    globs = {"refs/tags/*", "refs/heads/" + default_branch_, "refs/remotes/" + default_branch_};
  ASSIGN_OR_RETURN(const std::string reaching,
                   git_.Run({"for-each-ref", "--format=%(refname)", "--contains", commit,
                             "refs/heads", "refs/tags", "refs/remotes"}));
  return std::ranges::any_of(Split(reaching, '\n'), [&](const std::string& full) {
    const std::string name = full.substr(full.find('/', std::string_view("refs/").size()) + 1);
    return std::ranges::any_of(globs, [&](const std::string& glob) {
      return fnmatch(glob.c_str(), (glob.starts_with("refs/") ? full : name).c_str(), 0) == 0;
    });
  });
}

absl::StatusOr<std::vector<std::string>> Mirror::FirstParents(const v1::Side& first,
                                                              const v1::Side& last) {
  if (!git_.Ask({"merge-base", "--is-ancestor", first.commit(), last.commit()})) {
    return BadInput("{} is not an ancestor of {}. Name the older one first.{}", Quote(first.ref()),
                    Quote(last.ref()), ShallowHint());
  }
  const std::string range = first.commit() + ".." + last.commit();
  ASSIGN_OR_RETURN(const std::string line,
                   git_.Run({"rev-list", "--first-parent", "--reverse", range}));
  // If `first` came in by a merge, the commits before that merge lack it.
  ASSIGN_OR_RETURN(const std::string later, git_.Run({"rev-list", "--ancestry-path", range}));
  std::vector<std::string> descendants = Split(later, '\n');
  std::ranges::sort(descendants);
  std::vector<std::string> commits = Split(line, '\n');
  std::erase_if(commits, [&](const std::string& commit) {
    return !std::ranges::binary_search(descendants, commit);
  });
  return commits;
}

absl::StatusOr<std::string> Mirror::MergeBase(const v1::Side& base, const v1::Side& candidate) {
  if (auto commit = git_.Ask({"merge-base", base.commit(), candidate.commit()})) return *commit;
  return BadInput("{} and {} have no commit in common.{}", Quote(base.ref()),
                  Quote(candidate.ref()), ShallowHint());
}

}  // namespace bench
