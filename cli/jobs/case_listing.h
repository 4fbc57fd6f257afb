#pragma once

#include "client/session.h"

namespace bench {

struct CaseListing {
  std::vector<v1::Case> cases;
  std::vector<std::string> benchmarks;  // The profile's other suites, which `all` leaves out.
};

// The cases that the request would measure. A profile's catalog answers at once. Without one, or
// with `asks_harness`, a job builds the base and asks it.
absl::StatusOr<CaseListing> ListCases(Session& session, JobRequest request, bool asks_harness);

}  // namespace bench
