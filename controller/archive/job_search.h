#pragma once

#include "controller/archive/dataset.h"
#include "proto/archive_service.pb.h"

namespace bench::archive {

inline constexpr int kMostRuns = 1000;

// A page of the jobs that the request finds. A job that has not ended has no summary.
absl::StatusOr<stored::RunListing> ListRuns(Store& store, Snapshot& snapshot,
                                            const stored::RunsRequest& request);

}  // namespace bench::archive
