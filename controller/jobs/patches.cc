#include "controller/jobs/patches.h"

#include <absl/strings/ascii.h>

#include <set>

#include "base/text.h"
#include "controller/jobs/git_dependencies.h"
#include "controller/jobs/tree_editor.h"
#include "security/object_store/options.h"

namespace bench {
namespace {

bool IsVersion(const std::string& source) {
  return IsMadeOf(source, ".+-") && absl::ascii_isdigit(source[0]) &&
         std::ranges::count(source, '.') >= 2;
}

// A member of a workspace needs the rest of it, so this takes the whole working copy around it.
absl::StatusOr<std::string> TreeOfFolder(const Patcher& patcher, const fs::path& folder) {
  const Git there(folder, patcher.cancelled);
  const bool is_tracked = !there.Ask({"ls-files"}).value_or("").empty();
  const fs::path top =
      is_tracked ? fs::path(there.Ask({"rev-parse", "--show-toplevel"}).value_or(folder)) : folder;
  ASSIGN_OR_RETURN(const TreeEditor editor,
                   TreeEditor::Open(patcher.mirror, top, patcher.cancelled));
  RETURN_IF_ERROR(editor.Run({"add", "--all", "--", ".", ":(exclude,glob)target/**"}));
  return editor.Write();
}

absl::StatusOr<std::string> TreeOfSource(const Patcher& patcher, const std::string& source,
                                         v1::Side& side) {
  const bool is_folder = source.starts_with('/') && IsFolder(source);
  const size_t at = is_folder ? source.size() : source.rfind('@');
  const std::string place = source.substr(0, at);
  if (at == std::string::npos || (!place.starts_with('/') && !IsGitUrl(place)) ||
      place.starts_with('-')) {
    return BadInput("the patch {} is no folder, no version such as 1.2.3, and no URL@REF.",
                    Quote(source));
  }
  if (patcher.allowed_urls != nullptr && std::ranges::count(*patcher.allowed_urls, place) == 0) {
    return BadInput(
        "a shared controller takes a patch only as a version, or from a URL that its profile "
        "allows under `git_dependencies`. Run the job on your own machine, without --config.");
  }
  if (is_folder) return TreeOfFolder(patcher, source);
  std::string commit = PinDependency({place, "rev", source.substr(at + 1)}, place, patcher.mirror,
                                     patcher.settings, patcher.cancelled, side);
  if (!commit.empty()) return commit;
  return BadInput("cannot fetch {} from {}. Check the URL, and name a branch, a tag or a commit.",
                  Quote(source.substr(at + 1)), Quote(place));
}

}  // namespace

absl::Status Patcher::AddPatches(const v1::Work::OfSide& wanted, v1::Side& side) const {
  if (wanted.patches().empty()) return absl::OkStatus();
  std::set<std::string> trees;
  std::set<std::string> names;
  std::string list;
  for (const std::string& patch : wanted.patches()) {
    const std::string name = patch.substr(0, patch.find('='));
    const std::string source = patch.substr(std::min(name.size() + 1, patch.size()));
    // The message must not repeat what may be a password.
    if (LooksSecret("", source.substr(0, source.rfind('@'))))
      return BadInput("a patch's URL may have no login. Use one of git's credential helpers.");
    if (!IsMadeOf(name, "_-") || name.starts_with('-') || source.empty())
      return BadInput("a patch is CRATE=PATH, CRATE=VERSION or CRATE=URL@REF, not {}.",
                      Quote(patch));
    if (!names.insert(name).second) return BadInput("a side has two patches of {}.", Quote(name));
    if (IsVersion(source)) {
      list += fmt::format("{} version {}\n", name, source);
    } else {
      ASSIGN_OR_RETURN(const std::string tree, TreeOfSource(*this, source, side));
      trees.insert(tree);
      list += fmt::format("{} folder {}\n", name, tree);
    }
  }
  side.set_trusted(false);
  return AddToTree(mirror, kPatchFolder, trees, {"list", list}, cancelled, side);
}

absl::Status Patcher::AddManifest(const std::string& manifest, v1::Side& side) const {
  return AddToTree(mirror, kPatchFolder, {}, {"manifest", manifest}, cancelled, side);
}

}  // namespace bench
