#pragma once

#include <deque>

#include "controller/archive/dataset.h"

namespace bench::archive {

// One job's report and events, wherever they are kept, also if they move between two calls. An
// unknown or deleted job is bad input.
class JobReader {
 public:
  JobReader(Dataset& dataset, int64_t job, Cancelled cancelled = {})
      : dataset_(dataset), job_(job), cancelled_(std::move(cancelled)) {}

  // The saved report or, if `status` is of a job that has not ended, one without results. Its cost
  // does not grow with the samples of a running job.
  absl::StatusOr<v1::Report> SavedOrOutline(const v1::JobStatus& status);
  // The saved report, or else the state so far, with the job's notices. With another threshold or
  // margin, the samples are judged again.
  absl::StatusOr<v1::Report> Report(const v1::ReportRequest& request = {});
  // And its attachments and exclusions, which can all come after the job has ended.
  absl::Status AddNotices(v1::Report& report);

  // As Tables::EventsAfter.
  absl::StatusOr<std::vector<StoredEvent>> EventsAfter(Tables::Events kind, int attempt,
                                                       int64_t sequence);
  // The next few of each part's latest attempt, as it was at the first call, or none at the end.
  absl::StatusOr<std::vector<v1::Event>> NextResults();
  // The end of the log of the attempt that speaks for the job, in whole lines.
  absl::StatusOr<std::vector<std::string>> LastLogLines(size_t most);
  // As of the last call.
  bool has_ended() const { return has_ended_; }
  // Those after it can't be followed yet, since a reader's place would move past its next events.
  int first_running_attempt() const { return first_running_attempt_; }

 private:
  // Calls `read` if the job is in the queue's tables, and returns whether it was.
  absl::StatusOr<bool> ReadInTables(const std::function<void(Tables&, const Job&)>& read);
  // What `in_tables` gives may be an outline, which is then filled outside the transaction.
  absl::StatusOr<v1::Report> FindReport(
      const std::function<v1::Report(Tables&, const Job&)>& in_tables);
  absl::StatusOr<const stored::Record*> Packed(Tables::Events kind);
  // An imported job has one part, whose attempt is 0.
  absl::StatusOr<Job> FindJob();

  Dataset& dataset_;
  int64_t job_;
  Cancelled cancelled_;
  bool has_ended_ = false;
  int first_running_attempt_ = INT32_MAX;
  std::map<Tables::Events, stored::Record> packed_;
  std::optional<std::deque<int>> attempts_to_read_;
  int64_t sequence_read_ = 0;  // Of the first of those.
};

// Bad input if the job has none of that name.
absl::StatusOr<const v1::CaseReport*> CaseOfJob(const v1::Report& report, const std::string& name);

}  // namespace bench::archive
