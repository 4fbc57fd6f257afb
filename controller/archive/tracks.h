// The comparisons along a default branch, as links that can be chained.
#pragma once

#include "analysis/chain.h"
#include "controller/archive/dataset.h"
#include "controller/jobs/branch.h"
#include "proto/archive_service.pb.h"

namespace bench::archive {

// The comparisons of one case, at one scale, on one store and with one kind of build.
struct Track {
  stored::Series series;  // One of those that it has.
  std::vector<Link> time;
  std::vector<Link> memory;
  bool is_failing = false;  // At the last place that has a result.
  std::optional<int>
      added_at;  // The first place that has it, if an earlier one is known to lack it.
  bool is_removed = false;
  int64_t job = 0;  // The largest that has measured it.
};

// These are of the jobs whose sides both lie from `first` to `last`. The first gives, by job, the
// places of its base and its candidate. `condition` is SQL about its run.
absl::StatusOr<std::map<int64_t, Chain::Span>> JobsWithin(Snapshot& snapshot, const Branch& branch,
                                                          int first, int last,
                                                          const std::string& condition);
absl::StatusOr<std::vector<stored::Skip>> ReadSkips(Store& store, Snapshot& snapshot,
                                                    const Branch& branch, int first, int last);
absl::StatusOr<std::vector<Track>> ReadTracks(Store& store, Snapshot& snapshot,
                                              const Branch& branch, int first, int last);

}  // namespace bench::archive
