#include "controller/history/own_jobs.h"

#include <absl/time/clock.h>

#include "controller/archive/job_reader.h"
#include "controller/store/history_tables.h"

namespace bench {

absl::StatusOr<int64_t> OwnJobs::Submit(const v1::Submission& submission, const std::string& key,
                                        const std::string& owner,
                                        const Cancelled& cancelled) const {
  const Mirrors::Hold hold = submitter.HoldMirrors();
  ASSIGN_OR_RETURN(v1::JobSpec spec, submitter.Pin(submission, cancelled));
  ASSIGN_OR_RETURN(
      const v1::Receipt receipt,
      queue.Add({std::move(spec), key, submission.background(), "", owner}, absl::Now()));
  return receipt.job();
}

absl::StatusOr<std::optional<v1::Report>> OwnJobs::Outcome(int64_t job,
                                                           const Cancelled& cancelled) const {
  ASSIGN_OR_RETURN(const Job found, queue.Find(job));
  if (!found.has_ended()) return std::nullopt;
  absl::StatusOr<v1::Report> report = archive::JobReader(dataset, job, cancelled).Report();
  const bool is_damaged = absl::IsDataLoss(report.status());
  if (!is_damaged && !absl::IsInvalidArgument(report.status())) return report;
  v1::Report stand_in;
  stand_in.set_state(is_damaged ? v1::FAILED : v1::CANCELLED);
  if (is_damaged) {
    stand_in.mutable_ending()->set_cause(v1::Ending::INFRASTRUCTURE);
    stand_in.mutable_ending()->set_message(Message(report.status()));
  }
  return stand_in;
}

absl::Status OwnJobs::Tidy(const Artifacts& artifacts, const Cancelled& cancelled) const {
  RETURN_IF_ERROR(artifacts.Tidy(absl::Now()));
  const auto needed = [&] {
    return store().Get([](Tables& tables) {
      std::set<std::string> objects = tables.PinnedObjects(absl::Now() - Mirrors::kKeepUnused);
      // The other commits are its ancestors.
      for (const auto& open : HistoryTables(tables).OpenBisections())
        objects.insert(*open.refs().rbegin());
      return objects;
    });
  };
  return submitter.TidyMirrors(needed, cancelled);
}

absl::StatusOr<bool> OwnJobs::IsQueueEmpty() const {
  ASSIGN_OR_RETURN(const FleetView view, queue.Fleet({}, absl::Now()));
  return view.running + view.waiting == 0;
}

absl::StatusOr<bool> OwnJobs::IsQueueIdle() const {
  ASSIGN_OR_RETURN(const v1::QueueListing listing, queue.List(absl::Now()));
  ASSIGN_OR_RETURN(const FleetView view, queue.Fleet({}, absl::Now()));
  const bool has_idle_runner = std::ranges::any_of(view.runners, [](const auto& named) {
    return named.second.state() == v1::RunnerStatus::IDLE;
  });
  return std::ranges::all_of(listing.jobs(), [&](const v1::JobStatus& job) {
    return has_idle_runner && !job.obstacle().empty();
  });
}

}  // namespace bench
