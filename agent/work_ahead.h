#pragma once

#include <set>

#include "agent/running_job.h"

namespace bench {

// What an idle agent builds for its cache alone, so that a job finds its base built
// (docs/operating.md).
class WorkAhead {
 public:
  explicit WorkAhead(ControllerChannel& controller) : controller_(controller) {}

  // Takes each order that an idle agent gets. It does each of those specs once, one at a time, and
  // stops if there is none.
  void Follow(const v1::RunnerOrder& order, const RunnerSetup& setup);
  // What was not finished is taken up again later.
  void Stop() { running_.reset(); }

 private:
  ControllerChannel& controller_;
  std::optional<RunningJob> running_;
  std::string running_key_;
  std::set<std::string> done_;
};

}  // namespace bench
