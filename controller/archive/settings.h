#pragma once

#include <absl/time/time.h>

#include "base/files.h"

namespace bench::archive {

inline constexpr const char* kAttachmentsInState = "artifacts/v1";

// Of the machine's, or of its container's.
int64_t QuarterOfMemory();

struct Settings {
  fs::path folder;
  fs::path attachments;
  std::string database;  // Where the Store was opened.
  // If set, it gives the CA and the settings as a backup keeps them.
  std::function<absl::StatusOr<std::string>()> seal_installation;

  absl::Duration every = absl::Hours(1);
  absl::Duration settled_after = absl::Minutes(5);
  int64_t results_in_batch = 100'000;
  int64_t most_results_in_file = 4'000'000;

  // One budget for the controller's own reads and its maintenance, and one like it for each query.
  int threads = 0;  // With 0, DuckDB takes one for each CPU that it may use.
  int64_t memory_bytes = QuarterOfMemory();
  int64_t spill_bytes = 8'000'000'000;

  // A series is read sooner from fewer files, but a merge must sort a whole file.
  int64_t ResultsInFile() const {
    constexpr int64_t kMemoryForResult = 800;
    return std::min(most_results_in_file, memory_bytes / kMemoryForResult);
  }
};

}  // namespace bench::archive
