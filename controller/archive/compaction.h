#pragma once

#include "controller/archive/dataset.h"

namespace bench::archive {

// Two or more parts of one month that are worth merging, or none. A part joins only others that
// together have half its bytes, so that a row is rewritten a logarithmic number of times.
std::vector<const stored::Part*> ChooseMerge(const std::vector<stored::Part>& parts,
                                             int64_t results_in_file);

// Merges parts, and bakes the edits of archived jobs into theirs. For the holder of the writer's
// lock.
absl::Status Compact(Dataset& dataset, const Cancelled& cancelled);

}  // namespace bench::archive
