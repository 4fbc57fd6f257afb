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

// As the kernel allows.
constexpr int kMostLinksInPath = 40;

using Pathspecs = std::vector<std::string>;  // As git takes them. None stands for all files.

// Without inputs where all files count. The profile's say nothing of what a user's own work reads.
absl::StatusOr<Commands> CommandsWithInputs(const Profile& profile, const v1::JobSpec& spec) {
  if (HasCases(spec.work()) || !spec.work().build().empty() || !spec.base().version().empty() ||
      !spec.candidate().version().empty())
    return Commands();
  ASSIGN_OR_RETURN(
      const SideCommands commands,
      CommandsFor(profile, "", spec.work(), /*is_candidate=*/false, /*needs_build=*/true));
  return commands.own;
}

// A file that is missed would pass a change unmeasured. So a glob counts in each way that it can be
// read: with a `*` that crosses folders, with a `**` that may stand for none, and in any letter
// case.
Pathspecs ReadingsOf(const std::vector<std::string>& globs) {
  Pathspecs readings;
  for (const std::string& glob : globs) {
    for (const char* magic : {":(icase)", ":(icase,glob)"}) {
      for (const char* within : {"", "/**"}) readings.push_back(magic + glob + within);
    }
  }
  return readings;
}

absl::StatusOr<std::vector<std::string>> FilesThatDiffer(const Git& mirror, const std::string& base,
                                                         const std::string& candidate,
                                                         const Pathspecs& among) {
  std::vector<std::string> question = {"diff-tree", "-r",      "-z", "--name-only",
                                       base,        candidate, "--"};
  question.insert(question.end(), among.begin(), among.end());
  ASSIGN_OR_RETURN(const std::string listed, mirror.Run(question));
  return Split(listed, '\0');
}

// The symbolic links of one tree.
class TreeLinks {
 public:
  static absl::StatusOr<TreeLinks> Read(const Git& mirror, const std::string& tree) {
    ASSIGN_OR_RETURN(const std::string listed, mirror.Run({"ls-tree", "-r", "-z", tree}));
    TreeLinks links;
    for (const std::string& entry : Split(listed, '\0')) {
      const size_t tab = entry.find('\t');
      const std::string path = entry.substr(tab + 1);
      if (entry.starts_with("100")) links.files_.insert(path);
      if (!entry.starts_with("120000 ")) continue;
      if (links.targets_.size() == kMostLinks) return TreeLinks{true};
      const std::string object = Split(entry.substr(0, tab), ' ').back();
      ASSIGN_OR_RETURN(links.targets_[path], mirror.Run({"cat-file", "blob", object}));
    }
    return links;
  }

  // Adds the links that a build can meet under `globs`, and what they lead to. `matched` has the
  // files that the globs match. Gives a clause if no list of paths can hold all that.
  std::string Follow(const std::vector<std::string>& globs, const std::vector<std::string>& matched,
                     std::set<std::string>& paths) const {
    if (has_too_many_) return fmt::format("there are more than {} symbolic links", kMostLinks);
    std::set<std::string> met(matched.begin(), matched.end());
    std::vector<std::string> waiting;
    for (const auto& [link, target] : targets_) {
      std::set<std::string> unused;
      const auto leads_through = [&link](const std::string& glob) {
        const std::string start = Lowercase(glob.substr(0, glob.find_first_of("*?[\\")));
        const std::string folder = Lowercase(link) + "/";
        return start.starts_with(folder) ||
               (start.size() < glob.size() && folder.starts_with(start));
      };
      if (met.contains(link) || (std::ranges::any_of(globs, leads_through) &&
                                 !files_.contains(Resolve(link, unused).value_or(""))))
        waiting.push_back(link);
    }
    met = {waiting.begin(), waiting.end()};
    while (!waiting.empty()) {
      const std::string link = std::move(waiting.back());
      waiting.pop_back();
      const std::optional<std::string> end = Resolve(link, paths);
      if (!end) return "the link " + Quote(link) + " leads to no place within the repository";
      paths.insert(*end);
      for (const auto& [inner, target] : targets_) {
        if (inner.starts_with(*end + "/") && met.insert(inner).second) waiting.push_back(inner);
      }
    }
    return "";
  }

 private:
  static constexpr size_t kMostLinks = 1000;

  explicit TreeLinks(bool has_too_many = false) : has_too_many_(has_too_many) {}

  // Nothing if it leads to the top, out of the tree or in a circle. `passed` gets the links on the
  // way.
  std::optional<std::string> Resolve(const std::string& link, std::set<std::string>& passed) const {
    std::vector<std::string> reached;
    std::vector<std::string> ahead = Split(link, '/');
    for (int links = 0; !ahead.empty();) {
      const std::string name = std::move(ahead.front());
      ahead.erase(ahead.begin());
      if (name == "..") {
        if (reached.empty()) return std::nullopt;
        reached.pop_back();
      } else if (name != ".") {
        reached.push_back(name);
        const auto found = targets_.find(Join(reached, "/"));
        if (found == targets_.end()) continue;
        if (found->second.starts_with('/') || ++links > kMostLinksInPath) return std::nullopt;
        passed.insert(found->first);
        reached.pop_back();
        const std::vector<std::string> target = Split(found->second, '/');
        ahead.insert(ahead.begin(), target.begin(), target.end());
      }
    }
    return reached.empty() ? std::nullopt : std::optional(Join(reached, "/"));
  }

  bool has_too_many_;
  std::map<std::string, std::string> targets_;
  std::set<std::string> files_;
};

// The changed files among those that `globs` lead to. All count where there are `doubts`, which
// gets a clause for each.
absl::StatusOr<std::vector<std::string>> ChangesUnder(const Git& mirror, const v1::JobSpec& spec,
                                                      const std::vector<std::string>& globs,
                                                      std::set<std::string>& doubts) {
  Pathspecs among = ReadingsOf(globs);
  if (!globs.empty()) {
    std::set<std::string> linked;
    for (const std::string& tree : {spec.base().tree(), spec.candidate().tree()}) {
      ASSIGN_OR_RETURN(const auto matched, FilesThatDiffer(mirror, kEmptyTree, tree, among));
      ASSIGN_OR_RETURN(const TreeLinks links, TreeLinks::Read(mirror, tree));
      if (std::string doubt = links.Follow(globs, matched, linked); !doubt.empty())
        doubts.insert(std::move(doubt));
    }
    for (const std::string& path : linked) among.push_back(":(literal)" + path);
  }
  if (!doubts.empty()) among.clear();
  return FilesThatDiffer(mirror, spec.base().tree(), spec.candidate().tree(), among);
}

absl::StatusOr<std::vector<std::string>> ChangedInputs(const Git& mirror, const v1::JobSpec& spec,
                                                       const Commands& commands,
                                                       std::set<std::string>& doubts) {
  std::vector<std::string> globs = commands.inputs;
  for (const std::string& glob : globs) {
    const Pathspecs readings = ReadingsOf({glob});
    ASSIGN_OR_RETURN(auto matched,
                     FilesThatDiffer(mirror, kEmptyTree, spec.base().tree(), readings));
    if (!matched.empty()) continue;
    ASSIGN_OR_RETURN(matched,
                     FilesThatDiffer(mirror, kEmptyTree, spec.candidate().tree(), readings));
    if (matched.empty())
      doubts.insert("no file matches " + Quote(glob) + " of the profile's inputs");
  }
  if (!globs.empty()) {
    globs.insert(globs.end(), commands.optional_inputs.begin(), commands.optional_inputs.end());
    globs.emplace_back(kGitDependencyFolder);
  }
  return ChangesUnder(mirror, spec, globs, doubts);
}

// Whether the sides would run alike, if their sources were the same.
bool AreEquippedAlike(const v1::JobSpec& spec) {
  const v1::Side& base = spec.base();
  const v1::Side& candidate = spec.candidate();
  return base.recipe().SerializeAsString() == candidate.recipe().SerializeAsString() &&
         base.adapter().SerializeAsString() == candidate.adapter().SerializeAsString() &&
         spec.work().of_base().SerializeAsString() ==
             spec.work().of_candidate().SerializeAsString() &&
         std::ranges::equal(base.missing_submodules(), candidate.missing_submodules()) &&
         std::ranges::equal(base.left_out(), candidate.left_out()) &&
         std::ranges::equal(spec.work().base_env(), spec.work().candidate_env()) &&
         std::ranges::none_of(spec.work().base_env(), IsMaskedVariable);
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
  ASSIGN_OR_RETURN(const Commands commands, CommandsWithInputs(profile, spec));
  std::set<std::string> doubts;
  ASSIGN_OR_RETURN(const auto changed, ChangedInputs(mirror, spec, commands, doubts));
  spec.set_is_unaffected(changed.empty() && AreEquippedAlike(spec));
  for (const std::string& doubt : doubts)
    spec.mutable_candidate()->add_left_out(doubt + ", so --affected counts every file");
  for (const v1::Case& listed : profile.description.catalog()) {
    if (std::ranges::any_of(changed, [&](auto& file) { return BearsOn(file, listed); }))
      spec.add_first_cases(listed.name());
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> TouchesPython(const Git& mirror, const Profile& profile,
                                   const v1::JobSpec& spec) {
  if (profile.python_paths.empty()) return false;
  std::set<std::string> doubts;
  ASSIGN_OR_RETURN(auto changed, ChangesUnder(mirror, spec, profile.python_paths, doubts));
  // No job would measure a file that only the package's build reads.
  if (changed.empty() && spec.is_unaffected() && !profile.python->inputs.empty()) {
    ASSIGN_OR_RETURN(changed, ChangedInputs(mirror, spec, *profile.python, doubts));
  }
  return !changed.empty();
}

}  // namespace bench
