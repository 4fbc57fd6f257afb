// A project profile: all that Delta Bench knows about a project (docs/projects.md).
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "proto/services.pb.h"

namespace bench {

// How one kind of ref is built.
struct Commands {
  fs::path files;
  std::string resolve;              // Of releases.
  std::string tag_prefix;           // Before a release's version, in its git tag.
  v1::Recipe recipe;                // Without `files_tree`.
  bool is_file = false;             // The ref names a file on this machine, in place of a version.
  std::vector<std::string> inputs;  // Globs of the files that the build reads. Empty for all.
  std::vector<std::string> optional_inputs;  // More of them, which need not match a file.
};

// How a commit's dependencies on other git repositories are found, and which may be fetched.
struct GitDependencyRules {
  std::vector<std::string> allowed;  // URLs.
  std::vector<std::string> manifests;
  std::string list;
};

struct Profile {
  static absl::StatusOr<Profile> Load(const fs::path& file);

  v1::ProjectDescription description;
  std::string repository;  // A URL, or an absolute path.
  std::vector<std::string> trusted_refs;
  std::vector<std::string> release_tags;  // Globs.
  std::vector<std::string> scales;
  Commands commits;  // Without a `build`, if the project has no cases of its own for commits.
  std::map<std::string, Commands> releases;  // By the word before the colon.

  // The project's Python package, if it has one besides what `commits` builds.
  std::optional<Commands> python;
  std::vector<std::string> python_paths;     // A change there needs that build.
  std::vector<std::string> python_releases;  // The kinds of release that have it.

  GitDependencyRules git_dependencies;
  std::map<std::string, v1::Work> benchmarks;  // By suite.
};

}  // namespace bench
