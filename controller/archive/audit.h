#pragma once

#include "controller/archive/dataset.h"
#include "proto/archive_service.pb.h"

namespace bench::archive {

// Hashes every file, and checks every job's rows against the count and the checksum that it got
// when it was packed. What is wrong goes to `problems`.
absl::StatusOr<stored::Findings> Audit(Dataset& dataset, const Cancelled& cancelled);

}  // namespace bench::archive
