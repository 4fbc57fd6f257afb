#pragma once

#include "controller/archive/dataset.h"
#include "proto/archive_service.pb.h"

namespace bench::archive {

// Stores an edit of a job that has ended, and gives its version. Every later read has it applied.
absl::StatusOr<int64_t> Amend(Dataset& dataset, const stored::AmendRequest& request,
                              const Cancelled& cancelled);

// Of both sides of the job. Every later read of history leaves them out.
absl::Status Exclude(Dataset& dataset, const stored::ExcludeRequest& request,
                     const Cancelled& cancelled);
// The job need not have ended.
absl::Status Attach(Dataset& dataset, const stored::AttachRequest& request,
                    const Cancelled& cancelled);

}  // namespace bench::archive
