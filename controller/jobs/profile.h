// A project profile: all that Delta Bench knows about a project (docs/projects.md).
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "proto/services.pb.h"

namespace bench {

// How one kind of ref is built.
struct Steps {
  fs::path files;
  std::string resolve;  // Of releases.
  v1::Recipe recipe;    // Without `files_tree`.
};

struct Profile {
  static absl::StatusOr<Profile> Load(const fs::path& file);

  v1::ProjectDescription description;
  std::string repository;  // A URL, or an absolute path.
  std::vector<std::string> trusted_refs;
  std::vector<std::string> scales;
  Steps commits;
  std::map<std::string, Steps> releases;  // By the word before the colon.
};

}  // namespace bench
