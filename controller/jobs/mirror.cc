#include "controller/jobs/mirror.h"

#include <absl/strings/ascii.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/pause.h"
#include "base/text.h"
#include "security/sandbox/secret_mask.h"

namespace bench {
namespace {

// A commit's own attributes could otherwise drop or rewrite files on the way to the build.
constexpr const char* kVerbatim =
    "* -export-ignore -export-subst -text -ident -filter -working-tree-encoding\n";

// The repository's HEAD, which may be on no branch.
constexpr const char* kTheirHead = "refs/their/HEAD";

constexpr const char* kDefaultBranchFile = "default-branch";

// A commit can claim any date. This is the end of the year 9999.
constexpr int64_t kLatestUnixSeconds = 253402300799;

bool IsFullId(const std::string& ref) {
  return ref.size() == 40 && std::ranges::all_of(ref, absl::ascii_isxdigit);
}

// A power cut leaves these behind, and they would refuse every later fetch.
void RemoveStaleLocks(const fs::path& folder) {
  const auto oldest = fs::file_time_type::clock::now() - std::chrono::minutes(1);
  std::error_code error;
  std::vector<fs::path> stale;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    if (entry->path().extension() == ".lock" && entry->last_write_time(error) < oldest)
      stale.push_back(*entry);
  }
  for (const fs::path& lock : stale) fs::remove(lock, error);
}

std::optional<std::string> PullRequestRef(const std::string& ref) {
  if (!Lowercase(ref).starts_with("pr:")) return std::nullopt;
  return "refs/pull/" + ref.substr(3) + "/head";
}

// A working copy's HEAD is whatever was last checked out, which may be a stranger's pull request.
std::optional<std::string> UsualBranch(const Git& working_copy) {
  std::vector<std::string> names = {"main", "master"};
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
    RETURN_IF_ERROR(WriteFile(staged.path() / "info/attributes", kVerbatim));
    RETURN_IF_ERROR(Rename(staged.path(), folder));
  }
  Mirror mirror(folder, source);
  mirror.default_branch_ = ReadSystemFile(folder / kDefaultBranchFile);
  return mirror;
}

absl::Status Mirror::Archive(const fs::path& folder, const std::string& tree,
                             const OutputSink& sink) {
  return Git(folder).Run({"archive", "--format=tar", tree}, sink).status();
}

absl::StatusOr<std::string> Mirror::AskRepository(const std::vector<std::string>& arguments) {
  const Stopwatch running;
  const auto is_late = [&] { return running.Seconds() > settings_.step_timeout_seconds(); };
  auto answer =
      Git(folder_, [&] { return is_late() || (cancelled_ && cancelled_()); }).Run(arguments);
  if (absl::IsFailedPrecondition(answer.status())) {
    std::string message = Message(answer.status());
    SecretMask(Environment{{"repository", repository_}}).Apply(message);
    return Failure("{}", message);
  }
  if (!absl::IsCancelled(answer.status()) || !is_late()) return answer;
  return Failure("git {} timed out after {:g} s (see --timeout)", arguments[0],
                 settings_.step_timeout_seconds());
}

absl::Status Mirror::Fetch(const std::vector<std::string>& refspecs) {
  std::vector<std::string> command = {
      "fetch",   "--quiet",          "--no-tags",        "--prune",
      "--force", "--update-shallow", "--update-head-ok", "--no-recurse-submodules",
      "--",      repository_};
  command.insert(command.end(), refspecs.begin(), refspecs.end());
  return AskRepository(command).status();
}

absl::StatusOr<bool> Mirror::FetchIfThere(const std::string& refspec, const std::string& name) {
  const absl::Status fetched = Fetch({refspec});
  if (fetched.ok()) return true;
  // Git's status is the same for what is missing and for a network that is down.
  ASSIGN_OR_RETURN(const std::string listed, AskRepository({"ls-remote", "--", repository_, name}));
  if (listed.empty()) return false;
  return fetched;
}

absl::Status Mirror::Update() {
  if (std::exchange(has_fetched_, true)) return absl::OkStatus();
  for (int attempt = 1;; ++attempt) {
    absl::Status fetched = FetchAll();
    if (!absl::IsFailedPrecondition(fetched) || attempt >= settings_.fetch_attempts())
      return fetched;
    RemoveStaleLocks(folder_);
    RETURN_IF_ERROR(Pause(settings_.fetch_retry_delay_seconds(), cancelled_));
  }
}

absl::Status Mirror::FetchAll() {
  const bool is_local = !IsGitUrl(repository_);
  const auto head = AskRepository({"ls-remote", "--symref", "--", repository_, "HEAD"});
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
  RETURN_IF_ERROR(Fetch(refspecs));
  RETURN_IF_ERROR(git_.Run({"symbolic-ref", "HEAD", kTheirHead}).status());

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
      ASSIGN_OR_RETURN(const bool is_there, FetchIfThere(*pull + ":" + *pull, *pull));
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
    RETURN_IF_ERROR(FetchIfThere(ref, ref).status());
    if (auto commit = Commit(ref)) return *commit;
  }
  ASSIGN_OR_RETURN(const std::string names,
                   git_.Run({"for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads",
                             "refs/tags", "refs/remotes"}));
  return BadInput("unknown ref {}: the repository has no such branch, tag or commit.{}", Quote(ref),
                  Suggestion(ref, Split(names, '\n')));
}

absl::Status Mirror::KeepForEver(const std::string& object) {
  return git_.Run({"update-ref", "refs/pinned/" + object, object}).status();
}

absl::StatusOr<std::string> Mirror::WriteTree(
    const fs::path& folder, const std::vector<std::vector<std::string>>& commands) {
  // With our own index and objects, nothing is written to the user's repository.
  ASSIGN_OR_RETURN(const TemporaryFolder index, TemporaryFolder::Create(folder_ / "indexes"));
  const Git git = Git(folder, cancelled_)
                      .With("GIT_DIR", folder_)
                      .With("GIT_WORK_TREE", folder)
                      .With("GIT_INDEX_FILE", index.path() / "index");
  for (const auto& command : commands) RETURN_IF_ERROR(git.Run(command).status());
  ASSIGN_OR_RETURN(std::string tree, git.Run({"write-tree"}));
  RETURN_IF_ERROR(KeepForEver(tree));
  return tree;
}

absl::StatusOr<std::string> Mirror::Snapshot(const fs::path& folder) {
  std::vector<std::vector<std::string>> commands = {{"add", "--all", "--force"}};
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    if (!entry->is_symlink(error) || !entry->is_regular_file(error)) continue;
    // Such a link would dangle in the sandbox, which gets only the folder.
    const fs::path name = entry->path().lexically_relative(folder);
    const fs::path target =
        (name.parent_path() / fs::read_symlink(*entry, error)).lexically_normal();
    if (!target.string().starts_with("../")) continue;
    ASSIGN_OR_RETURN(const std::string blob,
                     git_.Run({"hash-object", "-w", "--no-filters", "--", entry->path()}));
    const bool runs =
        (entry->status(error).permissions() & fs::perms::owner_exec) != fs::perms::none;
    commands.push_back(
        {"update-index", "--add", "--cacheinfo", runs ? "100755" : "100644", blob, name});
  }
  return WriteTree(folder, commands);
}

absl::StatusOr<std::string> Mirror::SnapshotWorkingTree() {
  // The repository's own git knows best which files it tracks and which it ignores.
  const auto files = Git(repository_, cancelled_)
                         .Run({"ls-files", "-z", "--cached", "--others", "--exclude-standard"});
  if (IsGitUrl(repository_) || !Exists(fs::path(repository_) / ".git") || !files.ok()) {
    return BadInput("the ref '.' needs --repo PATH, where PATH is the top of a working tree.");
  }
  // In batches that fit an argument list.
  constexpr size_t kBatch = 500;
  std::vector<std::vector<std::string>> commands;
  for (const std::string& file : Split(*files, '\0')) {
    std::error_code ignored;
    const fs::file_status status = fs::symlink_status(fs::path(repository_) / file, ignored);
    if (!fs::is_regular_file(status) && !fs::is_symlink(status)) continue;
    if (commands.empty() || commands.back().size() == kBatch) {
      commands.push_back({"update-index", "--add", "--"});
    }
    commands.back().push_back(file);
  }
  return WriteTree(repository_, commands);
}

bool Mirror::FindKnown(const std::string& ref, v1::Side& side) {
  if (!IsFullId(ref)) return false;
  const std::vector<std::string> ids =
      Split(git_.Ask({"rev-parse", ref + "^{commit}", ref + "^{tree}"}).value_or(""), '\n');
  if (ids.size() != 2) return false;
  side.set_commit(ids[0]);
  side.set_tree(ids[1]);
  return true;
}

absl::StatusOr<v1::Side> Mirror::Pin(const std::string& ref,
                                     const std::vector<std::string>& trusted_refs) {
  v1::Side side;
  std::string name = ref;
  if (!FindKnown(ref, side)) {
    RETURN_IF_ERROR(Update());
    if (name.empty()) name = default_branch_.empty() ? "HEAD" : default_branch_;
    ASSIGN_OR_RETURN(*side.mutable_commit(), Resolve(name == "." ? "HEAD" : name));
    ASSIGN_OR_RETURN(*side.mutable_tree(), git_.Run({"rev-parse", side.commit() + "^{tree}"}));
  }
  side.set_ref(PrintableLine(name));
  RETURN_IF_ERROR(KeepForEver(side.commit()));
  ASSIGN_OR_RETURN(const std::string logged, git_.Run({"log", "-1", "--no-show-signature",
                                                       "--format=%ct %s", side.commit()}));
  side.set_committed_unix_seconds(
      std::clamp<int64_t>(std::strtoll(logged.c_str(), nullptr, 10), 0, kLatestUnixSeconds));
  side.set_subject(Shorten(PrintableLine(logged.substr(logged.find(' ') + 1, 1000)), 200));
  if (name == ".") {
    ASSIGN_OR_RETURN(const std::string tree, SnapshotWorkingTree());
    side.set_uncommitted_edits(tree != side.tree());
    side.set_tree(tree);
  }

  ASSIGN_OR_RETURN(const bool trusted, IsReached(side.commit(), trusted_refs));
  side.set_trusted(trusted && !side.uncommitted_edits());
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
    return BadInput("{} is not an ancestor of {}. Name the older one first.", Quote(first.ref()),
                    Quote(last.ref()));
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
  return BadInput("{} and {} have no commit in common.", Quote(base.ref()), Quote(candidate.ref()));
}

}  // namespace bench
