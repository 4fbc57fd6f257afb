// `add` and `revoke`, which are alike for runners and operators.
#pragma once

#include "cli/commands.h"
#include "client/enrolment.h"

namespace bench {

// Writes its credentials and its settings to `folder`, and gives the settings file.
absl::StatusOr<fs::path> AddMember(const Arguments& arguments, const Identity& identity,
                                   const fs::path& folder, const MemberOptions& options = {});

// The value of --lifetime.
absl::StatusOr<absl::Duration> ReadLifetime(const Arguments& arguments);

CliCommand AddCommand(Role role);
CliCommand RevokeCommand(Role role);

}  // namespace bench
