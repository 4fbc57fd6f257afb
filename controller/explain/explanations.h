#pragma once

#include "base/git.h"
#include "controller/archive/dataset.h"
#include "controller/jobs/submitter.h"
#include "controller/queue/queue.h"
#include "proto/services.pb.h"

namespace bench {

// The jobs that explain a comparison (docs/comparing.md).
struct Explanations {
  static constexpr int kWorstCases = 3;

  // As the call Explain. The job has the comparison's own builds and work, and goes to the same
  // runner if that is there, since it has those builds.
  absl::StatusOr<v1::Receipt> Request(const v1::ExplainRequest& request,
                                      const Cancelled& cancelled) const;

  // For the bot and the watcher: the job for the worst cases, which is queued once for each key.
  // 0 if there is nothing to explain, or no way to, as when no runner takes jobs.
  absl::StatusOr<int64_t> OfWorstCases(int64_t job, const std::string& key, bool background,
                                       const Cancelled& cancelled) const;

  archive::Dataset& dataset;
  Queue& queue;
  Submitter& submitter;
};

// These two are for any job that is made from an earlier one's spec.
bool AreSourcesKept(const Git& mirror, const v1::JobSpec& spec);
// If it takes jobs, since it has the earlier one's builds.
absl::Status PreferRunner(Queue& queue, const std::string& runner, v1::JobSpec& spec);

// Gives a comparison's report the latest explanation of each case and measure. One whose job has
// not succeeded has a `problem` that says so.
absl::Status AttachExplanations(archive::Dataset& dataset, v1::Report& report,
                                const Cancelled& cancelled);

}  // namespace bench
