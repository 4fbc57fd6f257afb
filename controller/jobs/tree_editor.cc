#include "controller/jobs/tree_editor.h"

#include "base/text.h"

namespace bench {

absl::StatusOr<TreeEditor> TreeEditor::Open(const fs::path& mirror, const fs::path& files,
                                            const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(TemporaryFolder index, TemporaryFolder::Create(mirror / "indexes"));
  const fs::path folder = files.empty() ? index.path() : files;
  return TreeEditor(std::move(index),
                    Git(folder, cancelled).With("GIT_DIR", mirror).With("GIT_WORK_TREE", folder));
}

absl::StatusOr<TreeEditor> TreeEditor::OpenOn(const fs::path& working_copy, const fs::path& mirror,
                                              const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(TemporaryFolder index, TemporaryFolder::Create(mirror / "indexes"));
  return TreeEditor(std::move(index),
                    Git(working_copy, cancelled).With("GIT_OBJECT_DIRECTORY", mirror / "objects"));
}

absl::StatusOr<std::string> SnapshotFolder(const fs::path& mirror, const fs::path& folder,
                                           const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const TreeEditor editor, TreeEditor::Open(mirror, folder, cancelled));
  // pip compiles a harness's files as it installs them, and stamps the time in.
  RETURN_IF_ERROR(editor.Run({"add", "--all", "--force", "--", ":(exclude,glob)**/__pycache__/*"}));
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    if (!entry->is_symlink(error) || !entry->is_regular_file(error)) continue;
    // Such a link would dangle in the sandbox, which gets only the folder.
    const fs::path name = entry->path().lexically_relative(folder);
    const fs::path target =
        (name.parent_path() / fs::read_symlink(*entry, error)).lexically_normal();
    if (!target.string().starts_with("../")) continue;
    ASSIGN_OR_RETURN(
        const std::string blob,
        Git(mirror, cancelled).Run({"hash-object", "-w", "--no-filters", "--", entry->path()}));
    const bool runs =
        (entry->status(error).permissions() & fs::perms::owner_exec) != fs::perms::none;
    RETURN_IF_ERROR(editor.Run(
        {"update-index", "--add", "--cacheinfo", runs ? "100755" : "100644", blob, name}));
  }
  return editor.Write();
}

absl::StatusOr<std::string> SnapshotEdits(const fs::path& mirror, const fs::path& working_copy,
                                          const std::string& commit,
                                          std::vector<std::string>& nested,
                                          const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const std::string status,
                   Git(working_copy, cancelled)
                       .Run({"status", "--porcelain", "-z", "--untracked-files=all", "--no-renames",
                             "--ignore-submodules=none"}));
  std::string removed;
  std::string changed;
  // Two letters, a space and the path.
  for (const std::string& entry : Split(status, '\0')) {
    const std::string path = entry.substr(3);
    if (path.ends_with('/')) {
      nested.push_back(path);
    } else {
      const bool is_removed = entry.starts_with("D ") || (entry[1] == 'D' && entry[0] != 'U');
      (is_removed ? removed : changed) += path + '\0';
    }
  }
  ASSIGN_OR_RETURN(const TreeEditor editor, TreeEditor::OpenOn(working_copy, mirror, cancelled));
  RETURN_IF_ERROR(editor.Run({"read-tree", commit}));
  RETURN_IF_ERROR(editor.Run({"update-index", "--force-remove", "-z", "--stdin"}, removed));
  RETURN_IF_ERROR(
      editor.Run({"update-index", "--add", "--remove", "--replace", "-z", "--stdin"}, changed));
  return editor.Write();
}

}  // namespace bench
