#pragma once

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
  v1::Settings job;
};

}  // namespace bench
