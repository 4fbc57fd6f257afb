#pragma once

#include "controller/archive/dataset.h"
#include "controller/jobs/submitter.h"
#include "controller/queue/queue.h"

namespace bench {

inline constexpr double kSecondsBetweenOwnJobs = 0.1;

// Jobs that the controller submits for itself.
struct OwnJobs {
  // Queues what Submitter::Pin gave, or passes on its error. `job` has all but the spec. A repeat
  // of its key gives the first one's job, so a crash just after this does no harm.
  absl::StatusOr<int64_t> Submit(absl::StatusOr<v1::JobSpec> pinned, NewJob job) const;
  // Nothing until the job has ended. One that was deleted counts as cancelled, and a damaged one as
  // failed.
  absl::StatusOr<std::optional<v1::Report>> Outcome(int64_t job, const Cancelled& cancelled) const;
  // Removes from the mirrors what no open or recent job or bisection needs.
  absl::Status Tidy(const Cancelled& cancelled) const;

  Store& store() const { return dataset.store(); }

  archive::Dataset& dataset;
  Queue& queue;
  Submitter& submitter;
};

}  // namespace bench
