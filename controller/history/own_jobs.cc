#include "controller/history/own_jobs.h"

#include <absl/time/clock.h>

#include "controller/archive/job_reader.h"
#include "controller/store/history_tables.h"

namespace bench {

absl::StatusOr<int64_t> OwnJobs::Submit(absl::StatusOr<v1::JobSpec> pinned, NewJob job) const {
  ASSIGN_OR_RETURN(job.spec, std::move(pinned));
  ASSIGN_OR_RETURN(const v1::Receipt receipt, queue.Add(job, absl::Now()));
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

absl::Status OwnJobs::Tidy(const Cancelled& cancelled) const {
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

}  // namespace bench
