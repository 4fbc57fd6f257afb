#include "controller/jobs/git_dependencies.h"

#include <absl/strings/strip.h>

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "base/git.h"
#include "base/text.h"
#include "controller/jobs/remote.h"
#include "controller/jobs/tree_editor.h"
#include "security/sandbox/script.h"

namespace bench {
namespace {

constexpr size_t kMostGitDependencies = 20;
constexpr double kSecondsToListDependencies = 60;

std::string PlainUrl(const std::string& url) {
  return Lowercase(std::string(absl::StripSuffix(absl::StripSuffix(url, "/"), ".git")));
}

// Gives whether any of them mentions an allowed repository.
absl::StatusOr<bool> WriteManifests(const Git& git, const GitDependencyRules& rules,
                                    const std::string& tree, const fs::path& folder) {
  bool has_mention = false;
  for (const std::string& path : rules.manifests) {
    std::string text;
    const auto take = [&](std::string_view piece) {
      return (text += piece).size() <= kMiB ? absl::OkStatus() : Interrupted();
    };
    if (!git.Run({"cat-file", "blob", fmt::format("{}:{}", tree, path)}, take).ok()) continue;
    has_mention |=
        std::ranges::any_of(rules.allowed, [lower = Lowercase(text)](const std::string& url) {
          return lower.find(PlainUrl(url)) != std::string::npos;
        });
    RETURN_IF_ERROR(WriteFile(folder / path, text));
  }
  return has_mention;
}

absl::StatusOr<std::set<GitDependency>> ListGitDependencies(const fs::path& mirror,
                                                            const Profile& profile,
                                                            const v1::Settings& settings,
                                                            const Cancelled& cancelled,
                                                            const v1::Side& side) {
  std::set<GitDependency> listed;
  ASSIGN_OR_RETURN(const TemporaryFolder folder, TemporaryFolder::Create(mirror / "indexes"));
  ASSIGN_OR_RETURN(
      const bool has_mention,
      WriteManifests(Git(mirror, cancelled), profile.git_dependencies, side.tree(), folder.path()));
  if (!has_mention) return listed;

  Sandbox sandbox{.isolated = !settings.no_sandbox(), .folders = {{"BENCH_SRC", folder.path()}}};
  if (!profile.commits.files.empty())
    sandbox.folders.push_back({"BENCH_FILES", profile.commits.files});
  if (sandbox.isolated) RETURN_IF_ERROR(CheckSandbox());
  const Script script{"listing the git dependencies of " + side.ref(),
                      profile.git_dependencies.list,
                      {},
                      kSecondsToListDependencies};
  RETURN_IF_ERROR(RunScript(sandbox, script, cancelled, [&](const SandboxedProcess::Line& line) {
    const std::vector<std::string> words = Split(PrintableLine(line.text), ' ');
    if (!line.is_error && words.size() == 3) listed.insert({words[0], words[1], words[2]});
    if (listed.size() <= kMostGitDependencies) return absl::OkStatus();
    return BadInput("{} has more git dependencies than the limit of {}.", Quote(side.ref()),
                    kMostGitDependencies);
  }));
  return listed;
}

}  // namespace

std::string PinDependency(const GitDependency& wanted, const std::string& allowed_url,
                          const fs::path& mirror, const v1::Settings& settings,
                          const Cancelled& cancelled, v1::Side& side) {
  // The name is the commit's, and must not pass for an option, a range or a pattern.
  if (!IsMadeOf(wanted.name, "._-/+") || wanted.name.starts_with('-') ||
      wanted.name.find("..") != std::string::npos)
    return "";
  const Git git(mirror, cancelled);
  Remote remote(mirror, allowed_url, settings, cancelled);
  const std::string own = "refs/dependencies/" + ContentKey({allowed_url}) + "/";
  if (wanted.kind == "rev" && std::ranges::all_of(wanted.name, absl::ascii_isxdigit)) {
    // The mirror has the project's commits too, which are no dependency's.
    const auto find = [&] {
      const auto commit = git.Ask({"rev-parse", "--verify", "--quiet", wanted.name + "^{commit}"});
      const bool is_theirs =
          commit &&
          !git.Ask({"for-each-ref", "--count=1", "--contains", *commit, own}).value_or("").empty();
      return is_theirs ? commit : std::nullopt;
    };
    if (!find()) remote.Fetch({"refs/heads/*:" + own + "heads/*"}).IgnoreError();
    // One that no branch reaches can be fetched by its full id. If the mirror has it, git would not
    // ask.
    if (!git.Ask({"cat-file", "-e", wanted.name}))
      remote.Fetch({fmt::format("{0}:{1}ids/{0}", wanted.name, own)}).IgnoreError();
    return find().value_or("");
  }
  const bool is_branch = wanted.kind == "branch";
  std::string theirs = wanted.name;
  if (wanted.kind != "rev" && wanted.name != "HEAD")
    theirs.insert(0, is_branch ? "refs/heads/" : "refs/tags/");
  const std::string ours = own + "names/" + ContentKey({theirs});
  const bool is_fresh = remote.Fetch({theirs + ":" + ours}).ok();
  if (!is_branch)
    return git.Ask({"rev-parse", "--verify", "--quiet", ours + "^{commit}"}).value_or("");
  std::string commit =
      git.Ask({"rev-list", "-1", "--first-parent",
               fmt::format("--min-age={}", side.committed_unix_seconds()), ours, "--"})
          .value_or("");
  if (!is_fresh && !commit.empty())
    side.add_left_out(
        fmt::format("the dependency {} may be too old, since its branch {} could not be fetched",
                    Quote(wanted.url), Quote(wanted.name)));
  return commit;
}

absl::Status AddGitDependencies(const fs::path& mirror, const Profile& profile,
                                const v1::Settings& settings, const Cancelled& cancelled,
                                v1::Side& side) {
  const std::vector<std::string>& allowed = profile.git_dependencies.allowed;
  if (allowed.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::set<GitDependency> listed,
                   ListGitDependencies(mirror, profile, settings, cancelled, side));

  std::set<std::string> commits;
  std::string index;
  for (const GitDependency& wanted : listed) {
    const auto url = std::ranges::find(allowed, PlainUrl(wanted.url), PlainUrl);
    if (url == allowed.end()) continue;
    const std::string commit = PinDependency(wanted, *url, mirror, settings, cancelled, side);
    if (cancelled && cancelled()) return Interrupted();
    if (commit.empty()) {
      side.add_left_out(
          fmt::format("the dependency {} at {} is missing, so the runner had to try its host",
                      Quote(wanted.url), Quote(wanted.name)));
      continue;
    }
    commits.insert(commit);
    index += fmt::format("{} {} {} {}\n", wanted.url, wanted.kind, wanted.name, commit);
  }
  if (commits.empty()) return absl::OkStatus();
  return AddToTree(mirror, kGitDependencyFolder, commits, {"list", index}, cancelled, side);
}

absl::Status AddToTree(const fs::path& mirror, const std::string& folder,
                       const std::set<std::string>& trees,
                       const std::pair<std::string, std::string>& file, const Cancelled& cancelled,
                       v1::Side& side) {
  const Git git(mirror, cancelled);
  ASSIGN_OR_RETURN(const TreeEditor editor, TreeEditor::Open(mirror, {}, cancelled));
  RETURN_IF_ERROR(editor.Run({"read-tree", side.tree().empty() ? "--empty" : side.tree()}));
  for (const std::string& tree : trees)
    RETURN_IF_ERROR(
        editor.Run({"read-tree", "-i", fmt::format("--prefix={}/{}/", folder, tree), tree}));
  ASSIGN_OR_RETURN(const std::string blob,
                   git.Fed(file.second).Run({"hash-object", "-w", "--stdin"}));
  RETURN_IF_ERROR(editor.Run(
      {"update-index", "--add", "--cacheinfo", "100644", blob, folder + "/" + file.first}));
  ASSIGN_OR_RETURN(*side.mutable_tree(), editor.Write());
  return git.Run({"update-ref", "refs/pinned/" + side.tree(), side.tree()}).status();
}

}  // namespace bench
