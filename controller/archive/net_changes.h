// How far the cases have moved along a default branch (docs/history.md).
#pragma once

#include "controller/archive/tracks.h"
#include "controller/jobs/projects.h"

namespace bench::archive {

// `project` may be empty. Without a branch to go by, that is bad input, which says what to do.
// The catalog in `projects` names the cases that no job has listed.
absl::StatusOr<v1::history::NetChanges> ReadNetChanges(
    Dataset& dataset, Branches& branches, const std::string& project,
    const v1::history::NetChangesRequest& request, const Cancelled& cancelled,
    const Projects& projects);

}  // namespace bench::archive
