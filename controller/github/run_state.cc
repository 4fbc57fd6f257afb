#include "controller/github/run_state.h"

#include <absl/time/clock.h>

#include "controller/jobs/assemble_report.h"

namespace bench::github {
namespace {

constexpr size_t kLogLines = 30;

}  // namespace

absl::StatusOr<v1::JobStatus> StatusOf(const Context& context, const record::Run& run) {
  ASSIGN_OR_RETURN(v1::JobStatus status, context.queue.Status(run.job(), absl::Now()));
  ASSIGN_OR_RETURN(const auto submission, context.store.Get([&](Tables& tables) {
    return tables.FindSubmission(context.QueueKey(run.id()));
  }));
  if (submission && submission->withdrawn) status.set_state(v1::CANCELLED);
  return status;
}

absl::StatusOr<CommentFacts> FactsOf(const Context& context, const v1::JobStatus& status) {
  return context.store.Get([&](Tables& tables) {
    CommentFacts facts{.status = status, .page = context.Page(status.job())};
    v1::Report& report = facts.report;
    if (status.state() == v1::SUCCEEDED || status.state() == v1::FAILED) {
      report = tables.FindReport(status.job()).value();
    } else {
      report = OutlineReport(tables, status);
    }
    if (status.state() == v1::FAILED) {
      report.clear_cases();
      facts.log_end = tables.LastLogLines(tables.FindJob(status.job()).value(), kLogLines);
    }
    return facts;
  });
}

absl::Status NotePost(const Context& context, const record::Run& run, const std::string& subject,
                      const absl::Status& outcome) {
  if (absl::IsCancelled(outcome)) return outcome;
  const std::string text = outcome.ok()
                               ? ""
                               : fmt::format("The {} on pull request {} could not be posted: {}",
                                             subject, run.pull(), Message(outcome));
  RETURN_IF_ERROR(context.Transact(
      [&](GithubRecords& records) { records.tables().PutNotice(run.job(), subject, text); }));
  return outcome;
}

}  // namespace bench::github
