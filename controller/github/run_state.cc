#include "controller/github/run_state.h"

#include <absl/time/clock.h>

#include "controller/archive/job_reader.h"
#include "controller/explain/explanations.h"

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
  CommentFacts facts{.status = status, .page = context.Page(status.job())};
  archive::JobReader reader(context.dataset, status.job(), context.is_stopping);
  absl::StatusOr<v1::Report> report = reader.SavedOrOutline(status);
  // The job was deleted, or this pull request has withdrawn from one that others shared.
  if (absl::IsInvalidArgument(report.status()) || status.state() == v1::CANCELLED) {
    if (report.ok()) *facts.report.mutable_spec() = report->spec();
    facts.report.set_job(status.job());
    facts.report.set_paired(true);
    facts.report.set_state(v1::CANCELLED);
    facts.status.set_state(v1::CANCELLED);
    return facts;
  }
  if (absl::IsDataLoss(report.status())) {
    facts.report.set_job(status.job());
    facts.report.set_state(v1::FAILED);
    facts.report.mutable_ending()->set_message(Message(report.status()));
    facts.status.set_state(v1::FAILED);
    return facts;
  }
  ASSIGN_OR_RETURN(facts.report, std::move(report));
  RETURN_IF_ERROR(AttachExplanations(context.dataset, facts.report, context.is_stopping));
  // The comment is not edited for the others, so they would soon be out of date.
  if (auto& cases = *facts.report.mutable_cases(); status.state() == v1::RUNNING) {
    cases.erase(
        std::remove_if(cases.begin(), cases.end(), std::not_fn(&v1::CaseReport::regression)),
        cases.end());
  }
  if (status.state() == v1::FAILED) {
    facts.report.clear_cases();
    ASSIGN_OR_RETURN(facts.log_end, reader.LastLogLines(kLogLines));
  }
  return facts;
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
