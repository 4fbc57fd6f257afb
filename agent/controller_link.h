#pragma once

#include <string>

#include "agent/runner_setup.h"
#include "security/pki/controller_channel.h"

namespace bench {

struct LinkSettings {
  std::string runner;
  RunnerSetup setup;
  // Asked when a call has failed, with the seconds since the last one that worked.
  std::function<bool(bool has_job, double silent_seconds)> should_give_up;
};

// Exchanges state with the controller, and does the jobs that it hands out, one at a time. A job
// carries on while the controller is away. Returns when told to, on a stop signal, or on giving up.
// An error means that the controller will never serve this agent.
absl::Status ServeController(ControllerChannel& controller, const LinkSettings& settings);

}  // namespace bench
