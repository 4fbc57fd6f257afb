#include "controller/explain/changed_files.h"

#include <map>
#include <set>

#include "base/text.h"
#include "controller/jobs/git_dependencies.h"
#include "controller/jobs/patches.h"

namespace bench {
namespace {

constexpr size_t kMostChangedFiles = 500;
constexpr size_t kMostBytesOfDefinitions = kMiB;

struct Language {
  std::vector<std::string> endings;
  // What stands before a function's name where it is defined, and the name. Python's frames know
  // their files, and need none.
  const char* definition;
};

const std::vector<Language>& Languages() {
  static const std::vector<Language> languages = {
      {{".py"}, nullptr},
      {{".rs"}, R"(\bfn\s+(r#)?\K\w+)"},
      {{".c", ".cc", ".cpp", ".cxx", ".h", ".hpp"},
       R"(^(?=\w)(__attribute__\s*\(\(.*?\)\)|[^=;(])*?\b\K(?!__attribute__)\w+(?=\s*\([^;]*($|\{)))"}};
  return languages;
}

}  // namespace

absl::Status AddChangedFiles(const Git& mirror, const std::string& base_tree,
                             const std::string& candidate_tree, v1::Explaining& explaining) {
  std::map<std::string, std::set<std::string>> functions;
  for (const Language& language : Languages()) {
    std::vector<std::string> diff = {"diff-tree",
                                     "-r",
                                     "-z",
                                     "--name-only",
                                     "--diff-filter=d",
                                     base_tree,
                                     candidate_tree,
                                     "--",
                                     fmt::format(":(exclude){}", kGitDependencyFolder),
                                     fmt::format(":(exclude){}", kPatchFolder)};
    for (const std::string& ending : language.endings) diff.push_back("*" + ending);
    ASSIGN_OR_RETURN(const std::string changed, mirror.Run(diff));
    std::vector<std::string> paths = Split(changed, '\0');
    std::erase_if(paths, [](const std::string& path) { return PrintableLine(path) != path; });
    paths.resize(std::min(paths.size(), kMostChangedFiles));
    for (const std::string& path : paths) functions.try_emplace(path);
    if (paths.empty() || language.definition == nullptr) continue;

    paths.insert(paths.begin(), {"--literal-pathspecs", "grep", "-z", "-I", "-o", "-P",
                                 language.definition, candidate_tree, "--"});
    std::string found;
    // git fails if it finds nothing. What was found up to the limit counts.
    std::ignore = mirror.Run(paths, [&](std::string_view piece) {
      found += piece;
      return found.size() < kMostBytesOfDefinitions ? absl::OkStatus() : Interrupted();
    });
    for (const std::string& line : Split(found, '\n')) {
      const std::vector<std::string> parts = Split(line.substr(line.find(':') + 1), '\0');
      if (parts.size() > 1 && functions.contains(parts[0]) && IsMadeOf(parts.back(), "_"))
        functions[parts[0]].insert(parts.back());
    }
  }
  for (const auto& [path, names] : functions) {
    v1::Explaining::ChangedFile& file = *explaining.add_changed_files();
    file.set_path(path);
    file.mutable_functions()->Add(names.begin(), names.end());
  }
  return absl::OkStatus();
}

}  // namespace bench
