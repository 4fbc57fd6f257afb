#include "controller/jobs/submitter.h"

#include "base/digest.h"
#include "base/folders.h"
#include "base/text.h"
#include "controller/jobs/affected.h"
#include "controller/jobs/checkout.h"
#include "controller/jobs/git_dependencies.h"
#include "controller/jobs/interpreter.h"
#include "controller/jobs/own_work.h"
#include "controller/jobs/patches.h"
#include "controller/jobs/releases.h"
#include "controller/jobs/submission_check.h"
#include "proto/job_kind.h"
#include "proto/work.h"

namespace bench {
namespace {

// If both sides lack the same submodule, they are still equal in all but the change.
absl::Status CheckNoChangeIsMissing(const v1::JobSpec& spec) {
  if (!spec.has_candidate()) return absl::OkStatus();
  for (const auto& [own, other] :
       {std::pair(&spec.candidate(), &spec.base()), std::pair(&spec.base(), &spec.candidate())}) {
    for (const std::string& missing : own->missing_submodules()) {
      if (std::ranges::count(other->missing_submodules(), missing) > 0) continue;
      return BadInput("the change includes the submodule {} of {}, which can't be had. {}", missing,
                      Quote(own->ref()), kHowToGetSubmodules);
    }
  }
  return absl::OkStatus();
}

using PinOneSide =
    std::function<absl::StatusOr<v1::Side>(const std::string& ref, bool is_candidate)>;

// `latest` is where the pull request's ref points now.
absl::StatusOr<v1::Side> PinWanted(const PullRequestCommit& wanted, const v1::Side& latest,
                                   Mirrors::Visit& mirror, const PinOneSide& pin) {
  const bool is_head = wanted.head.starts_with(wanted.commit);
  absl::StatusOr<v1::Side> side = pin(is_head ? wanted.head : wanted.commit, /*is_candidate=*/true);
  if (!side.ok() && !absl::IsInvalidArgument(side.status())) return side;
  if (is_head && !side.ok()) {
    return BadInput("the commit {} is gone: a force-push replaced it. Ask again.",
                    Quote(wanted.head));
  }
  // A branch may have a name that looks like a commit's.
  const bool is_found = side.ok() && side->commit().starts_with(wanted.commit);
  if (!is_found || (!is_head && mirror.MergeBase(latest, *side).value_or("") != side->commit())) {
    return BadInput("the pull request has no commit {}. Its head is now {}.", Quote(wanted.commit),
                    latest.commit());
  }
  side->set_ref(latest.ref());
  return side;
}

// With the base pinned already.
absl::Status PinComparison(const std::string& candidate_ref, const PullRequestCommit* wanted,
                           Mirrors::Visit& mirror, const PinOneSide& pin, v1::JobSpec& spec) {
  ASSIGN_OR_RETURN(*spec.mutable_candidate(), pin(candidate_ref, /*is_candidate=*/true));
  if (wanted != nullptr) {
    ASSIGN_OR_RETURN(*spec.mutable_candidate(), PinWanted(*wanted, spec.candidate(), mirror, pin));
  }
  if (!Lowercase(candidate_ref).starts_with("pr:") || !spec.base().version().empty())
    return absl::OkStatus();
  // What the base gained since the pull request branched off is not the pull request's doing.
  ASSIGN_OR_RETURN(const std::string fork_point, mirror.MergeBase(spec.base(), spec.candidate()));
  const std::string name = spec.base().ref();
  ASSIGN_OR_RETURN(*spec.mutable_base(), pin(fork_point, /*is_candidate=*/false));
  spec.mutable_base()->set_ref(name);
  return absl::OkStatus();
}

// Empty for a commit. No git ref has a colon in its name.
std::string KindOfRelease(const std::string& ref) {
  const size_t colon = ref.find(':');
  const std::string kind = Lowercase(ref.substr(0, colon));
  return colon == std::string::npos || kind == "pr" ? "" : kind;
}

// For a ref such as wheel:PATH. Anyone may have made the file, so it is not trusted.
absl::StatusOr<v1::Side> PinFile(const std::string& ref, const v1::Work& work,
                                 Mirrors::Visit& mirror) {
  std::string typed = ref.substr(ref.find(':') + 1);
  if (typed.starts_with("~/")) typed.replace(0, 1, work.home());
  const fs::path file = fs::path(work.folder()) / typed;
  std::error_code ignored;
  if (!file.is_absolute() || !fs::is_regular_file(file, ignored) || PrintableLine(ref) != ref)
    return BadInput("unknown ref {}: there is no file {}.", Quote(ref), Quote(file.string()));
  v1::Side side;
  side.set_ref(ref);
  side.set_version(file.filename());
  ASSIGN_OR_RETURN(const std::string digest, Sha256OfFile(file));
  side.set_commit("sha256:" + digest);
  ASSIGN_OR_RETURN(*side.mutable_tree(), mirror.SnapshotFile(file));
  return side;
}

absl::StatusOr<v1::Recipe> PinCommands(const Commands& commands, Mirrors::Visit& mirror) {
  v1::Recipe recipe = commands.recipe;
  if (!commands.files.empty()) {
    ASSIGN_OR_RETURN(*recipe.mutable_files_tree(), mirror.Snapshot(commands.files));
  }
  return recipe;
}

// For a fetch that the answer can do without.
v1::Settings OneQuickTry() {
  v1::Settings once;
  once.set_fetch_attempts(1);
  once.set_step_timeout_seconds(60);
  return once;
}

Commands StoreServer() {
  Commands commands{SharedData() / "harness/store"};
  commands.recipe.set_fetch(R"(/usr/bin/python3 -B "$BENCH_FILES/store_server.py" fetch)");
  commands.recipe.set_harness(R"(/usr/bin/python3 -B "$BENCH_FILES/store_server.py" serve)");
  return commands;
}

}  // namespace

absl::StatusOr<v1::Side> Submitter::PinRef(const std::string& ref, const Profile& profile,
                                           const v1::JobSpec& spec, Mirrors::Visit& mirror,
                                           const Cancelled& cancelled) {
  const std::string kind = KindOfRelease(ref);
  const size_t colon = ref.find(':');
  if (kind.empty() && profile.repository.empty())
    return BadInput(
        "unknown ref {}: the profile has no repository. Name a release, or pass --repo.",
        Quote(ref));
  if (kind.empty()) return mirror.Pin(ref, profile.trusted_refs);
  const auto release = profile.releases.find(kind);
  if (release == profile.releases.end()) {
    std::vector<std::string> known;
    if (ref.find_first_not_of("0123456789", colon + 1) == std::string::npos) {
      known.push_back("pr" + ref.substr(colon));
    }
    for (const auto& [name, unused] : profile.releases) known.push_back(name + ref.substr(colon));
    return BadInput("unknown ref {}: the project has no {} releases.{}", Quote(ref), Quote(kind),
                    Suggestion(ref, known));
  }
  if (const Commands& commands = release->second; !commands.is_file) {
    ASSIGN_OR_RETURN(v1::Side side, PinRelease(kind, ref.substr(colon + 1), commands,
                                               spec.settings(), store_, cancelled));
    if (commands.tag_prefix.empty()) return side;
    side.set_tag(PrintableLine(commands.tag_prefix) + side.version());
    side.set_is_python_of_tag(std::ranges::count(profile.python_releases, kind) > 0);
    return side;
  }
  if (projects_.is_shared())
    return BadInput("a shared controller can't see your file {}. Run the job without --config.",
                    Quote(ref));
  return PinFile(ref, spec.work(), mirror);
}

absl::StatusOr<v1::Side> Submitter::PinSide(const std::string& ref, bool is_candidate,
                                            const Profile& profile, const v1::JobSpec& spec,
                                            Mirrors::Visit& mirror, const Cancelled& cancelled) {
  const v1::Work& work = spec.work();
  const bool needs_build = !KindOf(spec).only_lists || !HasCases(work) || !work.pytest().empty() ||
                           !work.cargo_benches().empty();
  v1::Side side;
  side.set_ref("no version");
  if (needs_build) {
    ASSIGN_OR_RETURN(side, PinRef(ref, profile, spec, mirror, cancelled));
  }
  ASSIGN_OR_RETURN(const SideCommands commands,
                   CommandsFor(profile, KindOfRelease(ref), work, is_candidate, needs_build));
  ASSIGN_OR_RETURN(*side.mutable_recipe(), PinCommands(commands.own, mirror));
  if (commands.adapter) {
    ASSIGN_OR_RETURN(*side.mutable_adapter(), PinCommands(*commands.adapter, mirror));
  }
  const std::string& own = OfSide(work, is_candidate).interpreter();
  if (const std::string& python = own.empty() ? work.interpreter() : own; !python.empty()) {
    ASSIGN_OR_RETURN(*side.mutable_interpreter(), PinInterpreter(python, cancelled));
  }
  return side;
}

absl::Status Submitter::PinBenchmarks(const Profile& profile, Mirrors::Visit& mirror,
                                      const Cancelled& cancelled, v1::JobSpec& spec) {
  if (!UsesRepositoryBenchmarks(spec.work())) return absl::OkStatus();
  const auto is_commit = [](const v1::Side& side) {
    return !side.commit().empty() && side.version().empty();
  };
  const std::string& named = spec.work().benchmarks_ref();
  const bool is_named = !named.empty() && KindOfRelease(named).empty();
  v1::Side side = is_commit(spec.candidate()) ? spec.candidate() : spec.base();
  // Releases have no benchmarks, so the default branch's are run on them.
  if (is_named || !is_commit(side)) {
    ASSIGN_OR_RETURN(side, PinRef(is_named ? named : "", profile, spec, mirror, cancelled));
  }
  side.clear_recipe();
  side.clear_adapter();
  for (const std::string& path : spec.work().pytest()) {
    const std::string file = path.substr(0, path.find("::"));
    if (file.starts_with('/') || file == "." ||
        Git(MirrorFolder(spec), cancelled).Ask({"cat-file", "-e", side.tree() + ":" + file}))
      continue;
    return BadInput("{} has no {}. Give --pytest a path from the repository's top.",
                    Quote(side.ref()), Quote(file));
  }
  *spec.mutable_benchmarks() = std::move(side);
  return absl::OkStatus();
}

absl::StatusOr<bool> Submitter::TouchesPython(const v1::JobSpec& spec, const Profile& profile,
                                              const Cancelled& cancelled) const {
  return bench::TouchesPython(Git(MirrorFolder(spec), cancelled), profile, spec);
}

absl::StatusOr<std::string> Submitter::Refresh(const v1::ProjectChoice& project,
                                               const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const Profile profile, projects_.Load(project));
  const std::string& name = profile.description.name();
  const std::string scope = ContentKey({name, profile.repository});
  Mirrors::Visit mirror(mirrors_, scope, {profile.repository, OneQuickTry(), cancelled});
  if (!profile.repository.empty() && mirror.Pin("", profile.trusted_refs).ok())
    RETURN_IF_ERROR(Branches::NoteProject(mirrors_.Folder(scope), profile));
  return name;
}

std::optional<v1::LikelyCommits> Submitter::CommitsBetweenTags(const v1::JobSpec& spec,
                                                               const std::string& case_name,
                                                               const Cancelled& cancelled) {
  constexpr int kMostCommitsListed = 15;
  v1::LikelyCommits commits;
  v1::ProjectChoice choice;
  choice.set_project(spec.profile_file().empty() ? spec.project() : spec.profile_file());
  choice.set_repository(spec.repository());
  const absl::StatusOr<Profile> profile = projects_.Load(choice);
  if (!profile.ok() || profile->repository.empty() || spec.base().tag().empty() ||
      spec.candidate().tag().empty())
    return std::nullopt;
  Mirrors::Visit mirror(mirrors_, spec.scope(), {profile->repository, OneQuickTry(), cancelled});
  const auto first = mirror.Pin(spec.base().tag(), profile->trusted_refs);
  const auto last = first.ok() ? mirror.Pin(spec.candidate().tag(), profile->trusted_refs) : first;
  if (!last.ok()) return std::nullopt;
  std::vector<std::string> log = {"log",
                                  "--no-merges",
                                  "--no-show-signature",
                                  "--format=%h %s",
                                  first->commit() + "..." + last->commit(),
                                  "--"};
  const auto& catalog = profile->description.catalog();
  const auto listed = std::ranges::find(catalog, case_name, &v1::Case::name);
  const bool has_paths = listed != catalog.end() && !HasCases(spec.work());
  if (has_paths) log.insert(log.end(), listed->paths().begin(), listed->paths().end());
  for (const std::string& line :
       Split(Git(MirrorFolder(spec), cancelled).Ask(log).value_or(""), '\n')) {
    commits.set_count(commits.count() + 1);
    if (commits.count() <= kMostCommitsListed)
      commits.add_lines(Shorten(PrintableLine(line), 100, 0));
  }
  return commits;
}

absl::Status Submitter::Complete(const Profile& profile, const Cancelled& cancelled,
                                 v1::JobSpec& spec) const {
  for (v1::Side* side :
       {spec.mutable_base(), spec.has_candidate() ? spec.mutable_candidate() : nullptr}) {
    if (side == nullptr || side->tree().empty() || !side->version().empty()) continue;
    RETURN_IF_ERROR(
        AddGitDependencies(MirrorFolder(spec), profile, spec.settings(), cancelled, *side));
  }
  const Patcher patcher{MirrorFolder(spec), spec.settings(),
                        projects_.is_shared() ? &profile.git_dependencies.allowed : nullptr,
                        cancelled};
  RETURN_IF_ERROR(patcher.AddPatches(spec.work().of_base(), *spec.mutable_base()));
  if (spec.has_candidate())
    RETURN_IF_ERROR(patcher.AddPatches(spec.work().of_candidate(), *spec.mutable_candidate()));
  return FindAffected(Git(MirrorFolder(spec), cancelled), profile, spec);
}

absl::StatusOr<v1::JobSpec> Submitter::Pin(const v1::Submission& submission,
                                           const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const Profile profile, projects_.Load(submission.project()));
  ASSIGN_OR_RETURN(v1::JobSpec spec, PinSides(submission, profile, nullptr, cancelled));
  RETURN_IF_ERROR(Complete(profile, cancelled, spec));
  // A watcher must get past such a commit, so its report only warns.
  if (!submission.background()) RETURN_IF_ERROR(CheckNoChangeIsMissing(spec));
  return spec;
}

absl::StatusOr<std::vector<std::string>> Submitter::RefsBetween(
    const v1::Submission& submission, const Cancelled& cancelled,
    std::map<std::string, std::string>* reverts) {
  ASSIGN_OR_RETURN(const Profile profile, projects_.Load(submission.project()));
  ASSIGN_OR_RETURN(const v1::JobSpec spec, PinSides(submission, profile, nullptr, cancelled));
  const std::string kind = KindOfRelease(spec.base().ref());
  if (kind != KindOfRelease(spec.candidate().ref()) || spec.base().uncommitted_edits() ||
      spec.candidate().uncommitted_edits())
    return BadInput("both ends must be commits, or releases of one kind. Commit any edits first.");
  Mirrors::Visit mirror(mirrors_, spec.scope(), {profile.repository, spec.settings(), cancelled});
  ASSIGN_OR_RETURN(std::vector<std::string> refs,
                   kind.empty()
                       ? mirror.FirstParents(spec.base(), spec.candidate())
                       : ReleasesAfter(kind, spec.base(), spec.candidate(),
                                       profile.releases.at(kind), spec.settings(), cancelled));
  if (reverts != nullptr && kind.empty()) {
    ASSIGN_OR_RETURN(*reverts, mirror.Reverts(spec.base(), spec.candidate()));
  }
  refs.insert(refs.begin(), kind.empty() ? spec.base().commit() : spec.base().ref());
  return refs;
}

absl::StatusOr<v1::JobSpec> Submitter::PinPullRequest(v1::Submission submission,
                                                      const PullRequestCommit& wanted,
                                                      const Cancelled& cancelled) {
  submission.set_base_ref("refs/heads/" + wanted.base_branch);
  submission.set_candidate_ref(fmt::format("pr:{}", wanted.pull));
  ASSIGN_OR_RETURN(const Profile profile, projects_.Load(submission.project()));
  ASSIGN_OR_RETURN(v1::JobSpec spec, PinSides(submission, profile, &wanted, cancelled));
  if (spec.base().commit() == spec.candidate().commit()) {
    return BadInput("the commit is on {} already, so there is nothing to compare.",
                    Quote(wanted.base_branch));
  }
  RETURN_IF_ERROR(CheckNoChangeIsMissing(spec));
  RETURN_IF_ERROR(Complete(profile, cancelled, spec));
  spec.mutable_base()->set_ref(PrintableLine(wanted.base_branch));
  return spec;
}

absl::StatusOr<v1::JobSpec> Submitter::PinSides(const v1::Submission& submission,
                                                const Profile& profile,
                                                const PullRequestCommit* wanted,
                                                const Cancelled& cancelled) {
  RETURN_IF_ERROR(CheckSubmission(submission, profile, projects_.is_shared()));
  v1::JobSpec spec;
  spec.set_kind(submission.kind());
  spec.set_runner(submission.runner());
  spec.set_sweep(submission.sweep());
  spec.set_project(profile.description.name());
  spec.set_scope(ContentKey({spec.project(), profile.repository}));
  if (submission.project().project().starts_with('/'))
    spec.set_profile_file(PrintableLine(submission.project().project()));
  spec.set_repository(PrintableLine(WithoutLogin(submission.project().repository())));
  *spec.mutable_settings() = submission.settings();
  ASSIGN_OR_RETURN(v1::Work work,
                   ResolveWork(submission, profile, projects_.is_shared(), cancelled));
  if (work.ByteSizeLong() > 0) *spec.mutable_work() = std::move(work);
  spec.set_is_own_work(ChangesTheWork(submission.work()));

  Mirrors::Visit mirror(mirrors_, spec.scope(), {profile.repository, spec.settings(), cancelled});
  const auto pin = [&](const std::string& ref, bool is_candidate) {
    return PinSide(ref, is_candidate, profile, spec, mirror, cancelled);
  };
  ASSIGN_OR_RETURN(*spec.mutable_base(), pin(submission.base_ref(), /*is_candidate=*/false));
  RETURN_IF_ERROR(Branches::NoteProject(MirrorFolder(spec), profile));
  switch (spec.kind()) {
    case v1::COMPARE:
      RETURN_IF_ERROR(PinComparison(submission.candidate_ref(), wanted, mirror, pin, spec));
      break;
    case v1::CALIBRATE:
      *spec.mutable_candidate() = spec.base();
      break;
    default:  // The others have one side.
      break;
  }
  if (spec.settings().starts_store()) {
    ASSIGN_OR_RETURN(*spec.mutable_store_server(), PinCommands(StoreServer(), mirror));
  }
  RETURN_IF_ERROR(PinBenchmarks(profile, mirror, cancelled, spec));
  // No commit or release stands behind a file.
  for (const v1::Side* side : {&spec.base(), &spec.candidate()}) {
    if (!side->version().empty() && !side->tree().empty()) spec.set_is_own_work(true);
  }
  return spec;
}

}  // namespace bench
