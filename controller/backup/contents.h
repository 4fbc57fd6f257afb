// The database and the archive's files, together, as of one instant (docs/operating.md).
#pragma once

#include "controller/archive/dataset.h"
#include "proto/archive_service.pb.h"

namespace bench::archive {

// Only maintenance waits for it, and only while the database is copied.
absl::Status Backup(Dataset& dataset, const Cancelled& cancelled,
                    const std::function<absl::Status(const stored::FilePiece&)>& send);

// `receive` gives the pieces, and false after the last. It takes all of the backup or nothing.
absl::Status Restore(Dataset& dataset, const Cancelled& cancelled,
                     const std::function<bool(stored::FilePiece&)>& receive);

}  // namespace bench::archive
