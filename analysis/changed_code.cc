#include "analysis/changed_code.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/text.h"

namespace bench {
namespace {

bool EndsWithPath(const std::string& path, const std::string& end) {
  return path == end || path.ends_with("/" + end);
}

// `path` is the function's, from its crate to its own name.
bool IsInRustFile(std::vector<std::string> path, const std::string& file) {
  if (path.size() == 1) return true;  // Its name is not mangled.
  path.pop_back();
  std::erase_if(path, [](const std::string& part) { return absl::ascii_isupper(part[0]); });
  std::vector<std::string> modules = Split(file.substr(0, file.rfind('.')), '/');
  const auto sources = std::find(modules.rbegin(), modules.rend(), "src");
  if (sources == modules.rend() || (sources != modules.rbegin() && *std::prev(sources) == "bin"))
    return path.size() == 1 || (!path.empty() && path.back() == modules.back());
  modules.erase(modules.begin(), sources.base());
  std::erase_if(modules,
                [](auto& part) { return part == "mod" || part == "lib" || part == "main"; });
  return !path.empty() && std::equal(path.begin() + 1, path.end(), modules.begin(), modules.end());
}

}  // namespace

bool IsInChangedFile(const std::string& name, const std::string& file,
                     const v1::Explaining& explaining) {
  const std::vector<std::string> path = Split(name, ':');
  return std::ranges::any_of(explaining.changed_files(), [&](const auto& changed) {
    if (!file.empty())
      return EndsWithPath(changed.path(), file) || EndsWithPath(file, changed.path());
    return !path.empty() && std::ranges::count(changed.functions(), path.back()) > 0 &&
           (!changed.path().ends_with(".rs") || IsInRustFile(path, changed.path()));
  });
}

}  // namespace bench
