// A backup's folder, on the client's machine (docs/archive.md).
#pragma once

#include "base/files.h"
#include "client/archive_client.h"

namespace bench {

// Gives its size in bytes. `folder` must be new or empty, and is afterwards whole or as it was.
absl::StatusOr<int64_t> SaveBackup(Session& session, const fs::path& folder);
// Fills an installation that has no jobs yet.
absl::StatusOr<stored::Storage> RestoreBackup(Session& session, const fs::path& folder);

}  // namespace bench
