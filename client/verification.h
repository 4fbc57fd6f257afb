// Checks a result without trusting the controller that holds it.
#pragma once

#include "client/session.h"

namespace bench {

struct VerifiedJob {
  v1::Report report;
  std::vector<std::string> runners;  // One for each part, as its certificate names it.
};

// Fails unless a runner of the CA signed the events of each part, and the report follows from them.
// `authority` gives the CA's certificate, and is asked only if there is a signature.
absl::StatusOr<VerifiedJob> VerifyJob(
    Session& session, int64_t job, const std::function<absl::StatusOr<std::string>()>& authority);

// The certificate of the CA under which this user's embedded agent signs.
absl::StatusOr<std::string> ReadEmbeddedAuthority();

}  // namespace bench
