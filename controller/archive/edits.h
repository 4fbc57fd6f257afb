#pragma once

#include "controller/archive/dataset.h"
#include "proto/archive_service.pb.h"

namespace bench::archive {

// Stores an edit of a job that has ended, and gives its version. Every later read has it applied.
absl::StatusOr<int64_t> Amend(Dataset& dataset, const stored::AmendRequest& request,
                              const Cancelled& cancelled);

}  // namespace bench::archive
