#include "controller/history/own_jobs.h"

#include <absl/time/clock.h>

#include "controller/archive/job_reader.h"

namespace bench {

absl::StatusOr<int64_t> OwnJobs::Submit(const v1::Submission& submission, const std::string& key,
                                        const Cancelled& cancelled) const {
  ASSIGN_OR_RETURN(v1::JobSpec spec, submitter.Pin(submission, cancelled));
  ASSIGN_OR_RETURN(const v1::Receipt receipt,
                   queue.Add({std::move(spec), key, submission.background()}, absl::Now()));
  return receipt.job();
}

absl::StatusOr<std::optional<v1::Report>> OwnJobs::Outcome(int64_t job,
                                                           const Cancelled& cancelled) const {
  ASSIGN_OR_RETURN(const Job found, queue.Find(job));
  if (!found.has_ended()) return std::nullopt;
  absl::StatusOr<v1::Report> report = archive::JobReader(dataset, job, cancelled).Report();
  if (!absl::IsInvalidArgument(report.status())) return report;
  v1::Report cancellation;
  cancellation.set_state(v1::CANCELLED);
  return cancellation;
}

absl::StatusOr<bool> OwnJobs::IsQueueEmpty() const {
  ASSIGN_OR_RETURN(const FleetView view, queue.Fleet({}, absl::Now()));
  return view.running + view.waiting == 0;
}

}  // namespace bench
