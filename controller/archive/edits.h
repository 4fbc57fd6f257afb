#pragma once

#include "controller/archive/dataset.h"

namespace bench::archive {

// Stores an edit of a job that has ended, and gives its version. Every later read has it applied.
absl::StatusOr<int64_t> Amend(Dataset& dataset, const stored::Amendment& amendment,
                              const Cancelled& cancelled);

}  // namespace bench::archive
