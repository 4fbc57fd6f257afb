// Compares two files of rows (docs/projects.md), which are untrusted. They are sorted on disk, so
// the memory that this takes does not grow with them.
#pragma once

#include "base/files.h"
#include "proto/events.pb.h"

namespace bench {

// A file that is not in the format is bad input. The work is done in a folder beside `base`.
absl::StatusOr<v1::RowDifference> CompareRows(const fs::path& base, const fs::path& candidate,
                                              const Cancelled& cancelled);

inline bool IsEmpty(const v1::RowDifference& difference) {
  return difference.only_base_count() + difference.only_candidate_count() == 0 &&
         difference.columns().empty();
}

}  // namespace bench
