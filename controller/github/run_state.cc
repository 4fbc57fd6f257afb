#include "controller/github/run_state.h"

#include <absl/time/clock.h>

#include "controller/archive/job_reader.h"
#include "controller/explain/explanations.h"
#include "report/phrases.h"

namespace bench::github {
namespace {

constexpr size_t kLogLines = 30;

// The job with the most speaks for its command. One that is under way may yet regress.
auto Weight(const CommentFacts& facts) {
  return std::tuple(OutcomeOf(facts.report), !HasEnded(facts.status),
                    !facts.report.spec().is_unaffected());
}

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
  const bool is_cancelled = status.state() == v1::CANCELLED;
  absl::StatusOr<v1::Report> report =
      is_cancelled ? reader.Report() : reader.SavedOrOutline(status);
  // The job may have been deleted, or go on for others who shared it.
  if (absl::IsInvalidArgument(report.status()) || (is_cancelled && report.ok())) {
    if (report.ok()) facts.report = *std::move(report);
    facts.report.clear_ending();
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

absl::StatusOr<CommandState> CommandState::Read(const Context& context, const record::Run& any) {
  const int64_t first = CommentOf(any.id());
  const int64_t second = first + kPythonIdOffset;
  CommandState command;
  RETURN_IF_ERROR(context.Transact([&](GithubRecords& records) {
    command = {.line = records.Find<record::Order>(first).value_or(record::Order()).line()};
    for (const int64_t id : {first, second}) {
      if (const auto run = records.Find<record::Run>(id)) {
        command.parts.push_back({*run});
      } else if (id == first || records.Find<record::Order>(id)) {
        command.second_job =
            records.IsOpen<record::Order>(id) ? Missing::kToCome : Missing::kRefused;
      }
    }
  }));
  if (command.parts.empty()) return absl::DataLossError("the record of the run is damaged.");
  for (Part& part : command.parts) {
    ASSIGN_OR_RETURN(part.status, StatusOf(context, part.run));
  }
  return command;
}

bool CommandState::has_ended() const {
  return second_job != Missing::kToCome && std::ranges::all_of(parts, HasEnded, &Part::status);
}

std::string CommandState::Stage() const {
  std::string stage = std::to_string(static_cast<int>(second_job));
  for (const Part& part : parts) stage += " " + Word(part.status.state());
  return stage;
}

absl::StatusOr<CommentFacts> CommandState::Facts(const Context& context) const {
  ASSIGN_OR_RETURN(CommentFacts facts, FactsOf(context, parts.front().status));
  if (parts.size() > 1) {
    ASSIGN_OR_RETURN(CommentFacts other, FactsOf(context, parts.back().status));
    if (Weight(other) > Weight(facts)) std::swap(facts, other);
    facts.others.push_back(Summarize(std::move(other), parts.front().run));
    facts.others.back().is_of_same_command = true;
  }
  facts.outcome = OutcomeOf(facts.report);
  if (second_job != Missing::kNone && facts.outcome == Outcome::kClear) {
    facts.outcome = Outcome::kIncomplete;
    facts.headline = second_job == Missing::kToCome
                         ? "The job for the Python package is yet to be queued."
                         : "Incomplete. The job for the Python package could not be queued.";
  }
  facts.is_narrow = parts.front().run.check_name() != kCheckName;
  if (has_ended()) facts.line_to_repeat = line;
  return facts;
}

CommentFacts::OtherJob Summarize(CommentFacts facts, const record::Run& run) {
  facts.report.clear_progress();
  const v1::JobSpec& spec = facts.report.spec();
  return {facts.report.job(), facts.page, run.commit(),
          spec.settings().suite() + (spec.work().python() ? ", Python" : ""),
          Headline(facts.report)};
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
