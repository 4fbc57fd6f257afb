#pragma once

#include <absl/time/time.h>

#include "base/files.h"

namespace bench::archive {

struct Settings {
  fs::path folder;
  std::string database;  // Where the Store was opened.
  // If set, it gives the CA and the settings as a backup keeps them.
  std::function<absl::StatusOr<std::string>()> seal_installation;

  absl::Duration every = absl::Hours(1);
  absl::Duration settled_after = absl::Minutes(5);
  int64_t results_in_batch = 100'000;
  int64_t results_in_file = 1'000'000;

  // One budget for the controller's own reads and its maintenance, and one like it for each query.
  int threads = 2;
  int64_t memory_bytes = 800'000'000;
  int64_t spill_bytes = 8'000'000'000;
};

}  // namespace bench::archive
