#pragma once

#include <absl/time/time.h>

#include <optional>

#include "flags/command_line.h"
#include "proto/job.pb.h"

namespace bench {

// The `watch:` of controller.yaml (docs/history.md).
struct WatchSettings {
  static absl::StatusOr<WatchSettings> Read(const Arguments& file, const Option& section);

  std::vector<std::string> projects;
  double poll_seconds = 0;
  int max_behind = 0;
  bool bisects = false;
  bool explains = true;
  std::optional<absl::Duration> night_start;  // From midnight, in UTC.
  double large_budget_seconds = 0;
  v1::Settings job;
};

}  // namespace bench
