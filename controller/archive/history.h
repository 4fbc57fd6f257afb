// Lists of changes, and of one case's results.
#pragma once

#include "controller/archive/dataset.h"
#include "controller/jobs/branch.h"
#include "proto/archive_service.pb.h"
#include "proto/history.pb.h"

namespace bench::archive {

inline constexpr int kMostPoints = 100'000;

// A request that no series fits is bad input. The commits of a default branch come in its order.
absl::StatusOr<stored::History> ReadHistory(Store& store, Snapshot& snapshot, Branches& branches,
                                            const stored::HistoryRequest& request);
// Of all projects, if `project` is empty.
absl::StatusOr<std::vector<std::string>> CaseNames(Snapshot& snapshot,
                                                   const std::string& project = "");
absl::StatusOr<std::vector<std::string>> ProjectNames(Snapshot& snapshot);
// A case without results is bad input, since "no changes" would pass for good news.
absl::StatusOr<v1::history::ChangeListing> ListChanges(Dataset& dataset,
                                                       const v1::history::ChangesRequest& request,
                                                       const Cancelled& cancelled);

}  // namespace bench::archive
