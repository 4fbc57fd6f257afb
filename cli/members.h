// `add` and `revoke`, which are alike for runners and operators.
#pragma once

#include "cli/commands.h"
#include "security/pki/certificate.h"

namespace bench {

CliCommand AddCommand(Role role);
CliCommand RevokeCommand(Role role);

}  // namespace bench
