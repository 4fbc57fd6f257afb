// How far the cases have moved along a default branch (docs/history.md).
#pragma once

#include "analysis/chain.h"
#include "controller/archive/dataset.h"
#include "controller/jobs/branch.h"
#include "controller/jobs/projects.h"
#include "proto/archive_service.pb.h"
#include "proto/history.pb.h"

namespace bench::archive {

// The comparisons of one case, at one scale, on one store and with one kind of build.
struct Track {
  stored::Series series;  // One of those that it has.
  std::vector<Link> time;
  std::vector<Link> memory;
  bool is_failing = false;  // At the last place that has a result.
};

// These two are of the jobs whose sides both lie from `first` to `last`.
absl::StatusOr<std::vector<stored::Skip>> ReadSkips(Store& store, Snapshot& snapshot,
                                                    const Branch& branch, int first, int last);
absl::StatusOr<std::vector<Track>> ReadTracks(Store& store, Snapshot& snapshot,
                                              const Branch& branch, int first, int last);

// `project` may be empty. Without a branch to go by, that is bad input, which says what to do.
// The catalog in `projects` names the cases that no job has listed.
absl::StatusOr<v1::history::NetChanges> ReadNetChanges(
    Dataset& dataset, Branches& branches, const std::string& project,
    const v1::history::NetChangesRequest& request, const Cancelled& cancelled,
    const Projects& projects);

}  // namespace bench::archive
