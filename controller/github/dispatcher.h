#pragma once

#include "controller/github/context.h"

namespace bench::github {

// Pins the commits and queues the job, or replies why not. It may wait for git, but it never calls
// GitHub's API.
absl::Status Dispatch(const Context& context, const record::Order& order);

}  // namespace bench::github
