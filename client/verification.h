// Checks a result without trusting the controller that holds it.
#pragma once

#include "client/session.h"

namespace bench {

struct VerifiedJob {
  v1::Report report;
  std::vector<std::string> runners;  // One for each part, as its certificate names it.
  // Of a continued job: the pairs that it took over, and that no signature of theirs vouches for.
  struct Unverified {
    int64_t job;
    int pairs;
    bool is_gone;  // Or else it is unsigned.
  };
  std::optional<Unverified> unverified;
};

// Fails unless a runner of the CA signed the events of each part, and the report follows from them.
// What a continued job took over must be what was signed in the earlier one, if anything was.
// `authority` gives the CA's certificate, and is asked only if there is a signature.
absl::StatusOr<VerifiedJob> VerifyJob(
    Session& session, int64_t job, const std::function<absl::StatusOr<std::string>()>& authority);

// The certificate of the CA under which this user's embedded agent signs.
absl::StatusOr<std::string> ReadEmbeddedAuthority();

}  // namespace bench
