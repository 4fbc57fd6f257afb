#pragma once

#include "client/session.h"
#include "security/pki/certificate.h"

namespace bench {

// The calls of the Fleet service in proto/services.proto, and the waits that go with them.
class FleetClient {
 public:
  explicit FleetClient(Session& session) : session_(session) {}

  absl::StatusOr<v1::RunnerListing> Runners();
  // A drained runner finishes its job, and gets no other.
  absl::Status SetDrained(const std::string& runner, bool drained);
  // Drains it, and returns once it has no job.
  absl::Status AwaitIdle(const std::string& runner);
  // Returns once the runner has been heard anew, without a problem.
  absl::Status AwaitHealth(const std::string& name, double seconds);

  // A name that is not enrolled is bad input.
  absl::Status Revoke(Role role, const std::string& name);
  // The same for a runner, but safe to repeat.
  absl::Status Retire(const std::string& runner);

  // Gives the token, which the controller never sees until it is used.
  absl::StatusOr<std::string> AddToken(const std::string& name, bool read_only);
  absl::StatusOr<v1::TokenListing> ListTokens();
  absl::Status RevokeToken(const std::string& name);

 private:
  Session& session_;
};

}  // namespace bench
