#pragma once

#include "controller/jobs/profile.h"

namespace bench {

inline constexpr const char* kGitDependencyFolder = ".git-dependencies";

// Adds to a commit's tree the git repositories that it depends on and the profile allows, so that a
// runner needs no way to their hosts (docs/projects.md). A branch is taken as it was at the
// commit's date. The side's `left_out` tells of those that can't be had.
absl::Status AddGitDependencies(const fs::path& mirror, const Profile& profile,
                                const v1::Settings& settings, const Cancelled& cancelled,
                                v1::Side& side);

}  // namespace bench
