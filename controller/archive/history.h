// Lists of runs, and of one case's results.
#pragma once

#include "controller/archive/snapshot.h"
#include "proto/archive_service.pb.h"

namespace bench::archive {

inline constexpr int kMostPoints = 100'000;
inline constexpr int kMostRuns = 1000;

// A request that no series fits is bad input.
absl::StatusOr<stored::History> ReadHistory(Snapshot& snapshot,
                                            const stored::HistoryRequest& request);
absl::StatusOr<stored::RunListing> ListRuns(Snapshot& snapshot, const stored::RunsRequest& request);
absl::StatusOr<std::vector<std::string>> CaseNames(Snapshot& snapshot);

}  // namespace bench::archive
