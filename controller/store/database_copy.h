#pragma once

#include "base/files.h"
#include "controller/store/tables.h"

namespace bench {

// A database of either kind as one SQLite file, for a backup.
class DatabaseCopy {
 public:
  // One instant of the database at `location`, over a connection of its own, so that nobody waits.
  static absl::Status Write(const std::string& location, const fs::path& file);
  // The highest number that a job has had, or 0.
  static int64_t LastJob(Tables& tables);
  // Refuses tables that have ever had a job.
  static absl::Status CheckUnused(Tables& tables);
  // Into unused tables. They keep their own dataset id, so that the restored
  // installation can never take the original's files for its own.
  static absl::Status Load(const fs::path& file, Tables& tables);
};

}  // namespace bench
