#include "controller/jobs/checkout.h"

#include "base/digest.h"
#include "base/text.h"
#include "controller/jobs/remote.h"

namespace bench {
namespace {

// A small commit can name one tree a billion times, or one submodule.
constexpr size_t kMostFiles = 1'000'000;
constexpr size_t kMostSubmodules = 500;
constexpr int kMostNestedSubmodules = 8;
constexpr size_t kMostOutputBytes = 256 * kMiB;
constexpr int kMostRemarks = 10;

absl::StatusOr<std::string> RunBounded(const Git& git, const std::vector<std::string>& arguments) {
  std::string output;
  size_t entries = 0;
  const auto take = [&](std::string_view piece) {
    output += piece;
    entries += std::ranges::count(piece, '\0');
    if (entries <= kMostFiles && output.size() <= kMostOutputBytes) return absl::OkStatus();
    return BadInput("the commit has more files than the limit of {}.", kMostFiles);
  };
  RETURN_IF_ERROR(git.Run(arguments, take).status());
  return output;
}

bool IsWorkingCopy(const std::string& address) {
  return !IsGitUrl(address) && Exists(fs::path(address) / ".git");
}

// Empty if `name`, which a commit chose, leads out of the folder or to nothing.
fs::path ExistingWithin(const fs::path& folder, const std::string& name) {
  std::error_code error;
  const fs::path found = fs::canonical(folder / name, error);
  if (error) return {};
  return found.string().starts_with(fs::canonical(folder, error).string() + "/") ? found
                                                                                 : fs::path();
}

// Empty for a repository on another machine.
fs::path GitFolderOf(const std::string& address) {
  if (IsGitUrl(address)) return {};
  const auto folder = Git(address).Ask({"rev-parse", "--git-common-dir"});
  return folder ? fs::path(address) / *folder : fs::path();
}

// As git reads a relative URL in .gitmodules.
std::string ResolveUrl(std::string base, std::string_view url) {
  if (!url.starts_with("./") && !url.starts_with("../")) return std::string(url);
  if (!IsGitUrl(base)) base = Git(base).Ask({"config", "remote.origin.url"}).value_or(base);
  if (!base.ends_with('/')) base += '/';
  for (; url.starts_with("./") || url.starts_with("../"); url.remove_prefix(url.find('/') + 1)) {
    if (url.starts_with("../")) base.resize(base.find_last_of("/:", base.size() - 2) + 1);
  }
  return base.append(url);
}

}  // namespace

absl::Status Checkout::Fill(const fs::path& mirror, const Module& top, bool with_edits,
                            const v1::Settings& settings, const Cancelled& cancelled,
                            v1::Side& side) {
  if (with_edits && !IsWorkingCopy(top.address))
    return BadInput("the ref '.' needs --repo PATH, where PATH is the top of a working tree.");
  side.clear_missing_submodules();
  side.clear_left_out();
  ASSIGN_OR_RETURN(*side.mutable_tree(),
                   Checkout(mirror, with_edits, settings, cancelled, side).TreeOf(top));
  if (const int more = side.left_out_size() - kMostRemarks; more > 0) {
    side.mutable_left_out()->DeleteSubrange(kMostRemarks, more);
    side.add_left_out(fmt::format("{} more such things are missing", more));
  }
  return absl::OkStatus();
}

absl::StatusOr<Checkout::Listing> Checkout::List(const std::string& tree) const {
  ASSIGN_OR_RETURN(const std::string entries, RunBounded(git_, {"ls-tree", "-r", "-z", tree}));
  Listing listing;
  // "MODE KIND ID", a tab, and the path.
  for (const std::string& entry : Split(entries, '\0')) {
    const size_t tab = entry.find('\t');
    const std::string path = entry.substr(tab + 1);
    if (entry.starts_with("160000")) listing.submodules[path] = Split(entry.substr(0, tab), ' ')[2];
    if (entry.starts_with("100755")) listing.programs.insert(path);
    listing.has_attributes |= path.ends_with(".gitattributes");
  }
  return listing;
}

Checkout::Declared Checkout::DeclaredIn(const std::string& tree, const std::string& path) const {
  const auto config = [&](const char* how, const std::string& key) {
    return git_.Ask({"config", "--no-includes", "-z", "--blob", tree + ":.gitmodules", how, key})
        .value_or("");
  };
  const std::string start = "submodule.";
  const std::string end = ".path\n" + path;
  for (const std::string& entry : Split(config("--get-regexp", R"(^submodule\..+\.path$)"), '\0')) {
    if (!entry.ends_with(end) || entry.size() <= start.size() + end.size()) continue;
    const std::string name = entry.substr(start.size(), entry.size() - start.size() - end.size());
    const std::string url = config("--get", start + name + ".url");
    return {name, url.substr(0, url.find('\0'))};
  }
  return {};
}

std::vector<std::string> Checkout::SourcesOf(const Module& parent, const std::string& path) const {
  std::vector<std::string> sources;
  if (IsWorkingCopy(parent.address)) {
    const fs::path copy = ExistingWithin(parent.address, path);
    if (!copy.empty() && IsWorkingCopy(copy)) sources.push_back(copy);
  }
  // Git keeps it there while another branch is checked out, and for the main one of several
  // worktrees.
  if (const fs::path folder = GitFolderOf(parent.address); !folder.empty())
    sources.push_back(ExistingWithin(folder / "modules", DeclaredIn(parent.commit, path).name));
  if (!parent.guide.empty()) {
    const std::string url = ResolveUrl(parent.address, DeclaredIn(parent.guide, path).url);
    const auto is_here = [](const std::string& address) {
      return !IsGitUrl(address) || address.starts_with("file:");
    };
    if ((IsGitUrl(url) || url.starts_with('/')) && (!is_here(url) || is_here(parent.address)))
      sources.push_back(url);
  }
  std::erase(sources, "");
  return sources;
}

absl::StatusOr<std::optional<Checkout::Module>> Checkout::FetchSubmodule(
    const Module& parent, const std::string& path, const std::string& commit) {
  const std::vector<std::string> sources = SourcesOf(parent, path);
  Module module{.commit = commit, .prefix = parent.prefix + path + "/", .depth = parent.depth + 1};
  const auto fetch = [&](const std::string& wanted) -> absl::StatusOr<bool> {
    if (git_.Ask({"cat-file", "-e", wanted + "^{commit}"})) return true;
    for (const std::string& source : sources) {
      // The ref makes the next fetch from there a small one.
      const absl::Status fetched = Remote(mirror_, source, settings_, cancelled_)
                                       .Fetch({wanted + ":refs/modules/" + ContentKey({source})});
      if (fetched.ok()) return true;
      if (absl::IsCancelled(fetched)) return fetched;
    }
    return false;
  };
  ASSIGN_OR_RETURN(const bool is_there, fetch(commit));
  if (!is_there) return std::nullopt;
  // With no source, it names a place that has nothing.
  module.address = sources.empty() ? "none:" : sources[0];
  // Its own submodules are found where the guide's version of it says.
  const bool has_own = git_.Ask({"cat-file", "-e", commit + ":.gitmodules"}).has_value();
  if (has_own && !parent.guide.empty()) {
    ASSIGN_OR_RETURN(Listing guide, List(parent.guide));
    if (!guide.submodules.contains(path)) return module;
    ASSIGN_OR_RETURN(const bool has_guide, fetch(guide.submodules[path]));
    if (has_guide) module.guide = guide.submodules[path];
  }
  return module;
}

absl::StatusOr<std::string> Checkout::UnfilteredFiles(const Module& module, const std::string& tree,
                                                      const Listing& listing) {
  if (!listing.has_attributes) return "";
  // It fails if nothing matches.
  const auto grep = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(),
                     {"grep", "--no-color", "--no-line-number", "--no-column", "-I", "-E"});
    return Split(RunBounded(git_, arguments).value_or(""), '\n');
  };
  bool has_lfs = false;
  for (const std::string& line :
       grep({"-h", "^[^#].*[[:space:]]filter=", tree, "--", "*.gitattributes"})) {
    if (line.find("filter=lfs") != std::string::npos) {
      has_lfs = true;
    } else {
      side_.add_left_out(fmt::format(
          "the files of the attribute {} are as git stores them, since no filter is run",
          Quote(Trim(line))));
    }
  }
  if (!has_lfs) return "";

  const fs::path folder = GitFolderOf(module.address);
  std::string entries;
  // "TREE:PATH", a NUL, and a line of a pointer.
  for (const std::string& line : grep({"-z", "--all-match", "-e", "^version https://git-lfs", "-e",
                                       "^oid sha256:[0-9a-f]{64}$", tree})) {
    const size_t end = line.find('\0');
    if (end == std::string::npos || end <= tree.size() || line.compare(end + 1, 4, "oid ") != 0)
      continue;
    const std::string path = line.substr(tree.size() + 1, end - tree.size() - 1);
    const std::string id = line.substr(line.rfind(':') + 1);
    const fs::path content = folder / "lfs/objects" / id.substr(0, 2) / id.substr(2, 2) / id;
    if (folder.empty() || !Exists(content)) {
      side_.add_left_out(
          fmt::format("{} is only a Git LFS pointer. For its content, run `git lfs fetch` in a "
                      "clone, and pass that as --repo",
                      Quote(module.prefix + path)));
      continue;
    }
    ASSIGN_OR_RETURN(const std::string blob,
                     git_.Run({"hash-object", "-w", "--no-filters", "--", content}));
    entries += fmt::format("{} {}\t{}{}", listing.programs.contains(path) ? "100755" : "100644",
                           blob, path, '\0');
  }
  return entries;
}

absl::StatusOr<std::string> Checkout::TreeOf(const Module& module) {
  std::vector<std::string> nested;
  ASSIGN_OR_RETURN(const std::string tree,
                   with_edits_&& IsWorkingCopy(module.address)
                       ? SnapshotEdits(mirror_, module.address, module.commit, nested, cancelled_)
                       : git_.Run({"rev-parse", module.commit + "^{tree}"}));
  for (const std::string& path : nested)
    side_.add_left_out(Quote(module.prefix + path) +
                       " is left out, since it is a repository of its own, and no submodule");
  ASSIGN_OR_RETURN(const Listing listing, List(tree));
  ASSIGN_OR_RETURN(const std::string unfiltered, UnfilteredFiles(module, tree, listing));
  if (listing.submodules.empty() && unfiltered.empty()) return tree;
  submodules_ += listing.submodules.size();
  if (submodules_ > kMostSubmodules || module.depth > kMostNestedSubmodules) {
    return BadInput("the commit's submodules are past the limit of {} in all, and {} deep.",
                    kMostSubmodules, kMostNestedSubmodules);
  }

  ASSIGN_OR_RETURN(const TreeEditor editor, TreeEditor::Open(mirror_, {}, cancelled_));
  RETURN_IF_ERROR(editor.Run({"read-tree", tree}));
  RETURN_IF_ERROR(editor.Run({"update-index", "-z", "--index-info"}, unfiltered));
  for (const auto& [path, commit] : listing.submodules) {
    ASSIGN_OR_RETURN(const std::optional<Module> submodule, FetchSubmodule(module, path, commit));
    if (!submodule) {
      side_.add_missing_submodules(fmt::format("{} at {}", Quote(module.prefix + path), commit));
      continue;
    }
    ASSIGN_OR_RETURN(const std::string own, TreeOf(*submodule));
    RETURN_IF_ERROR(editor.Run({"update-index", "--force-remove", "--", path}));
    RETURN_IF_ERROR(editor.Run({"read-tree", "-i", fmt::format("--prefix={}/", path), own}));
  }
  return editor.Write();
}

}  // namespace bench
