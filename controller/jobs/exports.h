// What an agent downloads from a mirror, as tar archives.
#pragma once

#include "base/subprocess.h"

namespace bench {

// As a git folder's info/attributes, it keeps a commit's own from dropping or rewriting files.
inline constexpr const char* kVerbatimAttributes =
    "* -export-ignore -export-subst -text -ident -filter -working-tree-encoding\n";

// Exactly the tree's bytes.
absl::Status ExportTree(const fs::path& mirror, const std::string& tree, const OutputSink& sink);

// A git folder in which `git describe`, `log` and `status` work for that commit. It has the
// commit's ancestors and their tags, and the content of no file.
absl::Status ExportHistory(const fs::path& mirror, const std::string& commit,
                           const OutputSink& sink);

}  // namespace bench
