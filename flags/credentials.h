// The keys that agent.yaml and operator.yaml share.
#pragma once

#include "flags/command_line.h"
#include "security/pki/credentials.h"

namespace bench {

// `own`, followed by those keys.
std::vector<Option> WithCredentialKeys(std::vector<Option> own);
absl::StatusOr<Credentials> ReadCredentials(const Arguments& settings, Role role);
// The address alone, which needs no valid certificate.
absl::StatusOr<Address> ReadControllerAddress(const Arguments& settings);

}  // namespace bench
