// Every setting of bench-controller (docs/operating.md).
#pragma once

#include "base/address.h"
#include "controller/archive/settings.h"
#include "controller/backup/schedule.h"
#include "controller/github/settings.h"
#include "controller/history/watch_settings.h"
#include "controller/queue/policy.h"
#include "controller/web/page_access.h"

namespace bench {

struct ControllerSettings {
  // Gives nothing after printing the help.
  static absl::StatusOr<std::optional<ControllerSettings>> Read(int argc, char** argv);

  bool is_embedded = false;  // Then nothing else is set.
  Address grpc;
  Address http;
  std::string database;  // A path or a URL.
  fs::path folder;       // Of controller.yaml.
  fs::path authority;
  fs::path state;
  std::vector<fs::path> projects;
  QueuePolicy policy;
  archive::Settings archive;
  BackupSettings backup;
  PageAccess pages;
  std::optional<double> seconds_between_builds_ahead;
  std::optional<WatchSettings> watch;
  std::optional<github::Settings> github;
};

}  // namespace bench
