// `add` and `revoke`, which are alike for runners and operators.
#pragma once

#include "cli/commands.h"
#include "security/pki/certificate.h"

namespace bench {

struct MemberOptions {
  bool replaces = false;       // As --force does.
  std::string agent_settings;  // Lines for a new agent.yaml.
};

// Writes its credentials and its settings to `folder`, and gives the settings file.
absl::StatusOr<fs::path> AddMember(const Arguments& arguments, const Identity& identity,
                                   const fs::path& folder, const MemberOptions& options = {});

CliCommand AddCommand(Role role);
CliCommand RevokeCommand(Role role);

}  // namespace bench
