#include "controller/jobs/exports.h"

#include <fmt/format.h>

#include <set>

#include "base/git.h"
#include "base/text.h"

namespace bench {

absl::Status ExportTree(const fs::path& mirror, const std::string& tree, const OutputSink& sink) {
  return Git(mirror).Run({"archive", "--format=tar", tree}, sink).status();
}

absl::Status ExportHistory(const fs::path& mirror, const std::string& commit,
                           const OutputSink& sink) {
  const Git git(mirror);
  ASSIGN_OR_RETURN(const TemporaryFolder staged, TemporaryFolder::Create(mirror / "indexes"));
  const fs::path folder = fs::absolute(staged.path());
  std::map<std::string, std::string> files = {
      {"HEAD", commit + "\n"}, {"info/attributes", kVerbatimAttributes}, {"packed-refs", ""}};

  // The oldest ones come with a minus. Git is told to look no further back than those.
  ASSIGN_OR_RETURN(const std::string listed,
                   git.Run({"rev-list", "--max-count=20000", "--boundary", commit}));
  std::vector<std::string> oldest = Split(ReadSystemFile(mirror / "shallow"), '\n');
  std::set<std::string> objects;
  for (const std::string& line : Split(listed, '\n')) {
    if (line.starts_with('-')) oldest.push_back(line.substr(1));
    objects.insert(line.substr(line.starts_with('-') ? 1 : 0));
  }
  for (const std::string& end : oldest) {
    if (objects.contains(end)) files["shallow"] += end + "\n";
  }

  ASSIGN_OR_RETURN(
      const std::string tags,
      git.Run({"for-each-ref", "--format=%(refname) %(objectname) %(*objectname)", "refs/tags"}));
  for (const std::string& line : Split(tags, '\n')) {
    const std::vector<std::string> words = Split(line, ' ');
    if (!objects.contains(words.back())) continue;
    objects.insert(words[1]);
    files["packed-refs"] += fmt::format("{} {}\n", words[1], words[0]);
  }

  ASSIGN_OR_RETURN(const std::string trees, git.Run({"rev-list", "--objects", "--no-object-names",
                                                     "--filter=blob:none", commit + "^{tree}"}));
  for (const char* name : {"refs", "info", "objects/pack"})
    RETURN_IF_ERROR(MakeFolders(folder / name));
  RETURN_IF_ERROR(git.Fed(fmt::format("{}\n{}\n", fmt::join(objects, "\n"), trees))
                      .Run({"pack-objects", "--quiet", "--window=0", folder / "objects/pack/pack"})
                      .status());
  RETURN_IF_ERROR(git.With("GIT_INDEX_FILE", folder / "index").Run({"read-tree", commit}).status());
  for (const auto& [name, text] : files) RETURN_IF_ERROR(WriteFile(folder / name, text));

  ASSIGN_OR_RETURN(const Completed done,
                   Run({{"tar", "--create", "--file=-", "--directory", folder, "."}}, {}, sink));
  return done.succeeded() ? absl::OkStatus() : Outage("cannot pack the history: {}", done.errors);
}

}  // namespace bench
