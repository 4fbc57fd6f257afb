#include "controller/jobs/affected.h"

#include <fnmatch.h>

#include "base/text.h"
#include "controller/jobs/git_dependencies.h"
#include "controller/jobs/own_work.h"
#include "proto/job_kind.h"
#include "proto/work.h"

namespace bench {
namespace {

constexpr const char* kEmptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

// Empty for all files. The profile's say nothing of what a user's own work reads.
absl::StatusOr<std::vector<std::string>> InputsOf(const Profile& profile, const v1::JobSpec& spec) {
  if (HasCases(spec.work()) || !spec.work().build().empty() || !spec.base().version().empty() ||
      !spec.candidate().version().empty())
    return std::vector<std::string>();
  ASSIGN_OR_RETURN(const SideCommands commands,
                   CommandsFor(profile, "", spec.work(), /*needs_build=*/true));
  return commands.own.inputs;
}

// A file that is missed would pass a change unmeasured. So a glob counts in each way that it can be
// read: with a `*` that crosses folders, with a `**` that may stand for none, and in any letter
// case.
absl::StatusOr<std::vector<std::string>> FilesThatDiffer(const Git& mirror, const std::string& base,
                                                         const std::string& candidate,
                                                         const std::vector<std::string>& globs) {
  std::vector<std::string> question = {"diff-tree", "-r",      "-z", "--name-only",
                                       base,        candidate, "--"};
  for (const std::string& glob : globs) {
    for (const char* magic : {":(icase)", ":(icase,glob)"}) {
      for (const char* within : {"", "/**"}) question.push_back(magic + glob + within);
    }
  }
  ASSIGN_OR_RETURN(const std::string listed, mirror.Run(question));
  return Split(listed, '\0');
}

// Whether the sides would run alike, if their sources were the same.
bool AreEquippedAlike(const v1::JobSpec& spec) {
  const v1::Side& base = spec.base();
  const v1::Side& candidate = spec.candidate();
  return base.recipe().SerializeAsString() == candidate.recipe().SerializeAsString() &&
         base.adapter().SerializeAsString() == candidate.adapter().SerializeAsString() &&
         std::ranges::equal(base.missing_submodules(), candidate.missing_submodules()) &&
         std::ranges::equal(base.left_out(), candidate.left_out()) &&
         std::ranges::equal(spec.work().base_env(), spec.work().candidate_env()) &&
         !spec.work().has_secrets();
}

bool BearsOn(const std::string& file, const v1::Case& listed) {
  return std::ranges::any_of(listed.paths(), [&](const std::string& glob) {
    return fnmatch(glob.c_str(), file.c_str(), FNM_LEADING_DIR) == 0;
  });
}

}  // namespace

absl::Status FindAffected(const Git& mirror, const Profile& profile, v1::JobSpec& spec) {
  if (!KindOf(spec).compares_two_refs || !spec.settings().affected()) return absl::OkStatus();
  const v1::Side& base = spec.base();
  const v1::Side& candidate = spec.candidate();
  if (base.tree().empty() || candidate.tree().empty()) {
    spec.set_is_unaffected(base.commit() == candidate.commit() && AreEquippedAlike(spec));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(std::vector<std::string> inputs, InputsOf(profile, spec));
  if (!inputs.empty()) {
    ASSIGN_OR_RETURN(const auto all, FilesThatDiffer(mirror, kEmptyTree, base.tree(), inputs));
    // They are of another layout, or misspelt.
    all.empty() ? inputs.clear() : inputs.push_back(kGitDependencyFolder);
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> changed,
                   FilesThatDiffer(mirror, base.tree(), candidate.tree(), inputs));
  spec.set_is_unaffected(changed.empty() && AreEquippedAlike(spec));
  for (const v1::Case& listed : profile.description.catalog()) {
    if (std::ranges::any_of(changed, [&](auto& file) { return BearsOn(file, listed); }))
      spec.add_first_cases(listed.name());
  }
  return absl::OkStatus();
}

}  // namespace bench
