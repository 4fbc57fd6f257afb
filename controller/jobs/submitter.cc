#include "controller/jobs/submitter.h"

#include "analysis/rule.h"
#include "base/digest.h"
#include "base/text.h"
#include "controller/jobs/checkout.h"
#include "controller/jobs/releases.h"
#include "controller/jobs/submission_check.h"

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

// `latest` is where the pull request's ref points now.
absl::StatusOr<v1::Side> PinWanted(
    const PullRequestCommit& wanted, const v1::Side& latest, Mirrors::Visit& mirror,
    const std::function<absl::StatusOr<v1::Side>(const std::string&)>& pin) {
  const bool is_head = wanted.head.starts_with(wanted.commit);
  absl::StatusOr<v1::Side> side = pin(is_head ? wanted.head : wanted.commit);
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

}  // namespace

absl::StatusOr<v1::Side> Submitter::PinSide(const std::string& ref, const Profile& profile,
                                            Mirrors::Visit& mirror, const v1::Settings& settings,
                                            const Cancelled& cancelled) {
  // No git ref has a colon in its name.
  const size_t colon = ref.find(':');
  const std::string kind = Lowercase(ref.substr(0, colon));
  const Steps* steps = &profile.commits;
  v1::Side side;
  if (colon == std::string::npos || kind == "pr") {
    ASSIGN_OR_RETURN(side, mirror.Pin(ref, profile.trusted_refs));
  } else if (const auto release = profile.releases.find(kind); release != profile.releases.end()) {
    steps = &release->second;
    ASSIGN_OR_RETURN(side,
                     PinRelease(kind, ref.substr(colon + 1), *steps, settings, store_, cancelled));
  } else {
    std::vector<std::string> known;
    if (ref.find_first_not_of("0123456789", colon + 1) == std::string::npos) {
      known.push_back("pr" + ref.substr(colon));
    }
    for (const auto& [name, unused] : profile.releases) known.push_back(name + ref.substr(colon));
    return BadInput("unknown ref {}: the project has no {} releases.{}", Quote(ref), Quote(kind),
                    Suggestion(ref, known));
  }
  *side.mutable_recipe() = steps->recipe;
  if (!steps->files.empty()) {
    ASSIGN_OR_RETURN(*side.mutable_recipe()->mutable_files_tree(), mirror.Snapshot(steps->files));
  }
  return side;
}

absl::StatusOr<v1::JobSpec> Submitter::Pin(const v1::Submission& submission,
                                           const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(v1::JobSpec spec, PinSides(submission, nullptr, cancelled));
  // A watcher must get past such a commit, so its report only warns.
  if (!submission.background()) RETURN_IF_ERROR(CheckNoChangeIsMissing(spec));
  return spec;
}

absl::StatusOr<std::vector<std::string>> Submitter::RefsBetween(
    const v1::Submission& submission, const Cancelled& cancelled,
    std::map<std::string, std::string>* reverts) {
  ASSIGN_OR_RETURN(const v1::JobSpec spec, PinSides(submission, nullptr, cancelled));
  ASSIGN_OR_RETURN(const Profile profile, projects_.Load(submission.project()));
  const auto kind_of = [](const v1::Side& side) {
    return side.version().empty() ? "" : side.ref().substr(0, side.ref().find(':'));
  };
  const std::string kind = kind_of(spec.base());
  if (kind != kind_of(spec.candidate()) || spec.base().uncommitted_edits() ||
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
  ASSIGN_OR_RETURN(v1::JobSpec spec, PinSides(submission, &wanted, cancelled));
  if (spec.base().commit() == spec.candidate().commit()) {
    return BadInput("the commit is on {} already, so there is nothing to compare.",
                    Quote(wanted.base_branch));
  }
  RETURN_IF_ERROR(CheckNoChangeIsMissing(spec));
  spec.mutable_base()->set_ref(PrintableLine(wanted.base_branch));
  return spec;
}

absl::StatusOr<v1::JobSpec> Submitter::PinSides(const v1::Submission& submission,
                                                const PullRequestCommit* wanted,
                                                const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const Profile profile, projects_.Load(submission.project()));
  RETURN_IF_ERROR(CheckSubmission(submission, profile, projects_.is_shared()));
  v1::JobSpec spec;
  spec.set_kind(submission.kind());
  spec.set_runner(submission.runner());
  spec.set_project(profile.description.name());
  spec.set_scope(ContentKey({spec.project(), profile.repository}));
  *spec.mutable_settings() = submission.settings();
  if (spec.settings().rule() != 0) spec.mutable_settings()->set_rule(RuleAskedBy(spec.settings()));

  Mirrors::Visit mirror(mirrors_, spec.scope(), {profile.repository, spec.settings(), cancelled});
  const auto pin = [&](const std::string& ref) {
    return PinSide(ref, profile, mirror, spec.settings(), cancelled);
  };
  ASSIGN_OR_RETURN(*spec.mutable_base(), pin(submission.base_ref()));
  if (spec.kind() == v1::CALIBRATE) *spec.mutable_candidate() = spec.base();
  if (spec.kind() != v1::COMPARE) return spec;

  ASSIGN_OR_RETURN(*spec.mutable_candidate(), pin(submission.candidate_ref()));
  if (wanted != nullptr) {
    ASSIGN_OR_RETURN(*spec.mutable_candidate(), PinWanted(*wanted, spec.candidate(), mirror, pin));
  }
  // What the base gained since the pull request branched off is not the pull request's doing.
  if (Lowercase(submission.candidate_ref()).starts_with("pr:") && !spec.base().tree().empty()) {
    ASSIGN_OR_RETURN(const std::string fork_point, mirror.MergeBase(spec.base(), spec.candidate()));
    const std::string name = spec.base().ref();
    ASSIGN_OR_RETURN(*spec.mutable_base(), pin(fork_point));
    spec.mutable_base()->set_ref(name);
  }
  return spec;
}

}  // namespace bench
