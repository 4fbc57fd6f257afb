#pragma once

#include "controller/archive/snapshot.h"
#include "proto/archive_service.pb.h"

namespace bench::archive {

// Runs one SELECT over the views of docs/history.md, and gives its rows a few at a time. Any other
// statement, and one that names a file, is bad input. It is for the query's own process.
absl::Status RunUserQuery(Snapshot& snapshot, const stored::QueryRequest& request,
                          const std::function<absl::Status(const stored::QueryRows&)>& send);

}  // namespace bench::archive
