#pragma once

#include "base/git.h"

namespace bench {

// Makes a git tree in a mirror, with an index of its own.
class TreeEditor {
 public:
  // It starts empty, and takes files byte for byte from the folder `files`, if that is given.
  static absl::StatusOr<TreeEditor> Open(const fs::path& mirror, const fs::path& files,
                                         const Cancelled& cancelled);
  // It takes files as that working copy's git would commit them, but writes only to the mirror.
  static absl::StatusOr<TreeEditor> OpenOn(const fs::path& working_copy, const fs::path& mirror,
                                           const Cancelled& cancelled);

  absl::Status Run(const std::vector<std::string>& arguments, std::string input = "") const {
    return git_.Fed(std::move(input)).Run(arguments).status();
  }
  absl::StatusOr<std::string> Write() const { return git_.Run({"write-tree"}); }

 private:
  TreeEditor(TemporaryFolder index, const Git& git)
      : index_(std::move(index)), git_(git.With("GIT_INDEX_FILE", index_.path() / "index")) {}

  TemporaryFolder index_;
  Git git_;
};

// The tree of all files in `folder`. A relative link to a file outside it counts as that file.
absl::StatusOr<std::string> SnapshotFolder(const fs::path& mirror, const fs::path& folder,
                                           const Cancelled& cancelled);

// `commit`'s tree with the edits and the new files that `git status` shows. So a clean working copy
// gives that very tree, whatever its attributes, filters or sparseness. A repository inside it that
// is no submodule is left out, and named in `nested`.
absl::StatusOr<std::string> SnapshotEdits(const fs::path& mirror, const fs::path& working_copy,
                                          const std::string& commit,
                                          std::vector<std::string>& nested,
                                          const Cancelled& cancelled);

}  // namespace bench
