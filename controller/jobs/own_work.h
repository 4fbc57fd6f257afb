// From the work that a submission asks for to the commands that build and run it
// (docs/own-work.md).
#pragma once

#include "controller/jobs/profile.h"

namespace bench {

// The submission's work, with what the profile says of the same benchmarks. It is checked, down to
// the syntax of its scripts.
absl::StatusOr<v1::Work> ResolveWork(const v1::Submission& submission, const Profile& profile,
                                     bool is_shared, const Cancelled& cancelled);

// Whether it runs benchmarks that lie in the repository.
bool UsesRepositoryBenchmarks(const v1::Work& work);

struct SideCommands {
  Commands own;
  std::optional<Commands> adapter;
};

// `release` is the kind of the side's ref, or empty for a commit. `needs_build` is false if the
// job only lists cases whose names follow from the work alone.
absl::StatusOr<SideCommands> CommandsFor(const Profile& profile, const std::string& release,
                                         const v1::Work& work, bool is_candidate, bool needs_build);

}  // namespace bench
