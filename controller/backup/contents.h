// The database and the archive's files, together, as of one instant (docs/operating.md).
#pragma once

#include "backup/files.h"
#include "controller/archive/dataset.h"
#include "controller/jobs/branch.h"
#include "proto/archive_service.pb.h"

namespace bench::archive {

// Only maintenance waits for it, and only while the database is copied.
absl::Status Backup(Dataset& dataset, Branches& branches, const Cancelled& cancelled,
                    const std::function<absl::Status(const stored::FilePiece&)>& send);

// It takes all of the backup or nothing.
absl::Status Restore(Dataset& dataset, Branches& branches, const Cancelled& cancelled,
                     const NextPiece& receive);

absl::StatusOr<stored::LostFiles> FindLostFiles(Dataset& dataset, const Cancelled& cancelled);
// Puts back the lost files that it receives. If they are a whole backup, it takes the jobs of the
// other lost files from that. The receipt lists no damage.
absl::StatusOr<stored::MendReceipt> Mend(Dataset& dataset, const Cancelled& cancelled,
                                         const std::function<bool(stored::MendRequest&)>& receive);

}  // namespace bench::archive
