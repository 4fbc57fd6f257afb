#pragma once

#include "base/git.h"
#include "controller/jobs/profile.h"

namespace bench {

// For a comparison with `affected` (docs/comparing.md). Sets `is_unaffected` if nothing that the
// builds read differs, and otherwise the `first_cases`. The sides' `left_out` tells of inputs that
// can't be trusted.
absl::Status FindAffected(const Git& mirror, const Profile& profile, v1::JobSpec& spec);

// Whether the two commits of `spec`, which has been through that, need a job for the Python
// package.
absl::StatusOr<bool> TouchesPython(const Git& mirror, const Profile& profile,
                                   const v1::JobSpec& spec);

}  // namespace bench
