#pragma once

#include <string>

#include "agent/job_runner.h"

namespace bench {

struct LinkSettings {
  std::string address;
  std::string runner;
  RunnerPaths paths;
  // Asked when a call has failed, with the seconds since the last one that worked.
  std::function<bool(bool has_job, double silent_seconds)> should_give_up;
};

// Exchanges state with the controller, and does the jobs that it hands out, one at a time. A job
// carries on while the controller is away. Returns when told to, on a stop signal, or on giving up.
void ServeController(const LinkSettings& settings);

}  // namespace bench
