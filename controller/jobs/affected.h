#pragma once

#include "base/git.h"
#include "controller/jobs/profile.h"

namespace bench {

// For a comparison with `affected` (docs/comparing.md). Sets `is_unaffected` if nothing that the
// builds read differs, and otherwise the `first_cases`.
absl::Status FindAffected(const Git& mirror, const Profile& profile, v1::JobSpec& spec);

}  // namespace bench
