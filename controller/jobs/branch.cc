#include "controller/jobs/branch.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fnmatch.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/git.h"
#include "base/json_path.h"
#include "base/json_text.h"
#include "base/text.h"
#include "controller/jobs/mirror.h"

namespace bench {
namespace {

constexpr const char* kProjectFile = "project";
constexpr const char* kReleaseTagsFile = "release-tags";
constexpr const char* kUsualReleaseTags = "[0-9]*.*\nv[0-9]*\n*[-/]v[0-9]*\nrelease[-/]*";
constexpr std::string_view kTagsFolder = "refs/tags/";
constexpr size_t kShortestId = 7;

// Each line of `refs` has a ref's name, its object, and for an annotated tag its commit.
std::shared_ptr<const Branch> ReadBranch(const fs::path& mirror, const std::string& name,
                                         const std::string& refs,
                                         const std::vector<std::string>& release_tags) {
  std::string head;
  std::map<std::string, std::string> tags;
  for (const std::string& line : Split(refs, '\n')) {
    const std::vector<std::string> words = Split(line, ' ');
    if (words[0].starts_with(kTagsFolder)) {
      const std::string tag = words[0].substr(kTagsFolder.size());
      const auto fits = [&](const std::string& glob) {
        return fnmatch(glob.c_str(), tag.c_str(), 0) == 0;
      };
      if (std::ranges::any_of(release_tags, fits)) tags[words.back()] = PrintableLine(tag);
    } else if (head.empty()) {
      head = words.back();
    }
  }
  const std::optional<std::string> log =
      Git(mirror).Ask({"log", "--first-parent", "--reverse", "--format=%H %ct %s",
                       fmt::format("--max-count={}", Branch::kMostCommits), head, "--"});
  if (head.empty() || !log) return nullptr;
  Branch branch{PrintableLine(ReadSystemFile(mirror / kProjectFile)), PrintableLine(name), mirror};
  for (const std::string& line : Split(*log, '\n')) {
    std::vector<std::string> words = absl::StrSplit(line, absl::MaxSplits(' ', 2));
    words.resize(3);
    Branch::Commit commit{.id = words[0], .subject = Shorten(PrintableLine(words[2]), 200)};
    std::ignore = absl::SimpleAtoi(words[1], &commit.unix_seconds);
    if (tags.contains(commit.id)) commit.tag = tags[commit.id];
    branch.places[commit.id] = static_cast<int>(branch.commits.size());
    branch.commits.push_back(std::move(commit));
  }
  return branch.commits.empty() ? nullptr : std::make_shared<Branch>(std::move(branch));
}

std::shared_ptr<const Branch> BranchFromJson(const nlohmann::json& saved) {
  Branch branch{TextAt(saved, "project"), TextAt(saved, "name")};
  for (const nlohmann::json& commit : Member(saved, "commits")) {
    branch.places[TextAt(commit, "id")] = static_cast<int>(branch.commits.size());
    branch.commits.push_back({TextAt(commit, "id"), NumberAt(commit, "unix_seconds"),
                              TextAt(commit, "subject"), TextAt(commit, "tag")});
  }
  return branch.commits.empty() ? nullptr : std::make_shared<Branch>(std::move(branch));
}

nlohmann::json BranchToJson(const Branch& branch) {
  nlohmann::json saved = {{"project", branch.project}, {"name", branch.name}};
  for (const Branch::Commit& commit : branch.commits) {
    saved["commits"].push_back({{"id", commit.id},
                                {"unix_seconds", commit.unix_seconds},
                                {"subject", commit.subject},
                                {"tag", commit.tag}});
  }
  return saved;
}

std::optional<std::string> CommitNamed(const Branch& branch, const std::string& ref) {
  if (!IsMadeOf(ref, "._-/+~^")) return std::nullopt;
  if (!branch.mirror.empty()) {
    return Git(branch.mirror)
        .Ask({"rev-parse", "--verify", "--quiet", "--end-of-options", ref + "^{commit}"});
  }
  if (ref == branch.name) return branch.commits.back().id;
  const auto found = std::ranges::find_if(branch.commits, [&](const Branch::Commit& commit) {
    return commit.tag == ref || (ref.size() >= kShortestId && commit.id.starts_with(ref));
  });
  return found == branch.commits.end() ? std::nullopt : std::optional(found->id);
}

}  // namespace

std::optional<int> Branch::PlaceOf(const std::string& commit) const {
  const auto found = places.find(commit);
  return found == places.end() ? std::nullopt : std::optional(found->second);
}

absl::StatusOr<int> Branch::Find(const std::string& ref) const {
  const std::optional<std::string> commit = CommitNamed(*this, ref);
  if (!commit) {
    std::vector<std::string> tags;
    for (const Commit& other : commits) {
      if (!other.tag.empty()) tags.push_back(other.tag);
    }
    return BadInput("unknown ref {}. Name a tag or a commit of {}.{}", Quote(ref), Quote(name),
                    Suggestion(ref, tags));
  }
  if (const std::optional<int> place = PlaceOf(*commit)) return *place;
  const std::optional<std::string> fork =
      Git(mirror).Ask({"merge-base", *commit, commits.back().id});
  return BadInput("{} is not on {}.{}", Quote(ref), Quote(name),
                  fork && PlaceOf(*fork) ? " It branched off at " + *fork + ", so name that." : "");
}

std::optional<int> Branch::ReleaseBefore(int place) const {
  while (--place >= 0) {
    if (!commits[place].tag.empty()) return place;
  }
  return std::nullopt;
}

absl::Status Branches::NoteProject(const fs::path& mirror, const Profile& profile) {
  if (!IsFolder(mirror)) return absl::OkStatus();
  std::vector<std::string> globs = profile.release_tags;
  for (const auto& [kind, release] : profile.releases) {
    if (profile.release_tags.empty() && !release.tag_prefix.empty())
      globs.push_back(release.tag_prefix + "*");
  }
  if (ReadSystemFile(mirror / kReleaseTagsFile) != Join(globs, "\n"))
    RETURN_IF_ERROR(WriteFile(mirror / kReleaseTagsFile, Join(globs, "\n")));
  if (Exists(mirror / kProjectFile)) return absl::OkStatus();
  return WriteFile(mirror / kProjectFile, profile.description.name());
}

std::set<std::string> Branches::Projects() {
  std::set<std::string> projects;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(mirrors_, ignored)) {
    if (Exists(entry.path() / Mirror::kDefaultBranchFile))
      projects.insert(PrintableLine(ReadSystemFile(entry.path() / kProjectFile)));
  }
  for (const auto& branch : Restored()) projects.insert(branch->project);
  projects.erase("");
  return projects;
}

std::shared_ptr<const Branch> Branches::Of(const std::string& project) {
  if (auto branch = OfMirror(project)) return branch;
  for (const auto& branch : Restored()) {
    if (project.empty() || Lowercase(branch->project) == Lowercase(project)) return branch;
  }
  return nullptr;
}

std::string Branches::Save() {
  // The empty name comes first, so the project that was used last does.
  std::set<std::string> projects = Projects();
  projects.insert("");
  nlohmann::json saved = nlohmann::json::array();
  std::set<std::string> done;
  for (const std::string& project : projects) {
    const auto branch = Of(project);
    if (branch && done.insert(Lowercase(branch->project)).second)
      saved.push_back(BranchToJson(*branch));
  }
  return nlohmann::json{{"version", 1}, {"branches", saved}}.dump();
}

absl::Status Branches::Restore(const std::string& saved) {
  const std::lock_guard lock(mutex_);
  restored_.reset();
  return WriteFile(RestoredFile(), saved);
}

std::vector<std::shared_ptr<const Branch>> Branches::Restored() {
  const std::lock_guard lock(mutex_);
  if (restored_) return *restored_;
  const nlohmann::json saved =
      ParseJson(ReadFile(RestoredFile(), kMostSavedBytes).value_or("")).value_or(nlohmann::json());
  auto& branches = restored_.emplace();
  for (const nlohmann::json& one : Member(saved, "branches")) {
    if (auto branch = BranchFromJson(one)) branches.push_back(std::move(branch));
  }
  return branches;
}

std::shared_ptr<const Branch> Branches::OfMirror(const std::string& project) {
  std::map<fs::file_time_type, fs::path> by_last_use;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(mirrors_, ignored)) {
    const std::string noted = ReadSystemFile(entry.path() / kProjectFile);
    if (!noted.empty() && (project.empty() || Lowercase(noted) == Lowercase(project)) &&
        Exists(entry.path() / Mirror::kDefaultBranchFile))
      by_last_use[entry.last_write_time(ignored)] = entry.path();
  }
  if (by_last_use.empty()) return nullptr;
  const fs::path& mirror = by_last_use.rbegin()->second;
  const std::string name = ReadSystemFile(mirror / Mirror::kDefaultBranchFile);
  const std::string refs =
      Git(mirror)
          .Ask({"for-each-ref", "--format=%(refname) %(objectname) %(*objectname)",
                std::string(kTagsFolder), "refs/heads/" + name, "refs/remotes/" + name})
          .value_or("");
  const std::string globs = ReadSystemFile(mirror / kReleaseTagsFile);
  const std::lock_guard lock(mutex_);
  auto& [known_refs, branch] = known_[mirror];
  if (std::exchange(known_refs, globs + refs) != globs + refs)
    branch = ReadBranch(mirror, name, refs, Split(globs.empty() ? kUsualReleaseTags : globs, '\n'));
  return branch;
}

}  // namespace bench
