#pragma once

#include <set>

#include "controller/jobs/profile.h"

namespace bench {

inline constexpr const char* kGitDependencyFolder = ".git-dependencies";

struct GitDependency {
  std::string url;   // As the commit spells it.
  std::string kind;  // "branch", "tag" or "rev".
  std::string name;

  auto operator<=>(const GitDependency&) const = default;
};

// Its commit, fetched from `allowed_url`. Empty if it can't be had. If its host is away, what the
// mirror has will do.
std::string PinDependency(const GitDependency& wanted, const std::string& allowed_url,
                          const fs::path& mirror, const v1::Settings& settings,
                          const Cancelled& cancelled, v1::Side& side);

// Adds `folder` to the side's tree. It has each of `trees` under its id, and a file's name and
// text.
absl::Status AddToTree(const fs::path& mirror, const std::string& folder,
                       const std::set<std::string>& trees,
                       const std::pair<std::string, std::string>& file, const Cancelled& cancelled,
                       v1::Side& side);

// Adds to a commit's tree the git repositories that it depends on and the profile allows, so that a
// runner needs no way to their hosts (docs/projects.md). A branch is taken as it was at the
// commit's date. The side's `left_out` tells of those that can't be had.
absl::Status AddGitDependencies(const fs::path& mirror, const Profile& profile,
                                const v1::Settings& settings, const Cancelled& cancelled,
                                v1::Side& side);

}  // namespace bench
