#include "controller/github/checks.h"

#include "analysis/outcome.h"
#include "controller/github/run_state.h"
#include "report/document.h"
#include "report/phrases.h"

namespace bench::github {
namespace {

Check::State StateOf(const v1::Report& report) {
  using enum Check::State;
  if (report.state() == v1::QUEUED) return kQueued;
  if (report.state() == v1::RUNNING) return kRunning;
  const Outcome outcome = OutcomeOf(report);
  if (outcome == Outcome::kRegressed) return kRegressed;
  if (report.state() == v1::CANCELLED) return kCancelled;
  return outcome == Outcome::kClear ? kPassed : kNoVerdict;
}

}  // namespace

// A commit has one status of each name, and it belongs to the latest command.
absl::StatusOr<bool> Checks::IsSuperseded(const record::Run& run) const {
  std::vector<record::Run> runs;
  RETURN_IF_ERROR(context_.Transact(
      [&](GithubRecords& records) { runs = records.OfPull<record::Run>(run.pull()); }));
  return std::ranges::any_of(runs, [&](const record::Run& other) {
    return other.id() > run.id() && other.commit() == run.commit() &&
           other.check_name() == run.check_name();
  });
}

absl::Status Checks::Post(const v1::JobStatus& status, record::Run& run) const {
  // A check run that has begun must be brought to its end.
  ASSIGN_OR_RETURN(const bool is_superseded, IsSuperseded(run));
  if (is_superseded && run.check_run() == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(CommentFacts facts, FactsOf(context_, status));
  facts.report.clear_progress();
  const std::string headline = Headline(facts.report);
  const Check check{.state = StateOf(facts.report),
                    .name = run.check_name(),
                    .commit = run.commit(),
                    .title = WithoutMarks(headline),
                    .summary = HasEnded(status) ? RenderComment(facts) : InlineMarkdown(headline),
                    .page = facts.page};
  if (context_.settings.app_id.empty()) return context_.repository.PostStatus(check);
  ASSIGN_OR_RETURN(const int64_t id, context_.repository.PutCheckRun(run.check_run(), check));
  run.set_check_run(id);
  return absl::OkStatus();
}

absl::Status Checks::Publish(record::Run run) {
  ASSIGN_OR_RETURN(const v1::JobStatus status, StatusOf(context_, run));
  if (posted_.contains(run.id()) && posted_[run.id()] == status.state()) return absl::OkStatus();
  posted_.erase(run.id());
  RETURN_IF_ERROR(NotePost(context_, run, "check", Post(status, run)));
  RETURN_IF_ERROR(context_.Save(run, HasEnded(status) ? State::kClosed : State::kOpen));
  if (!HasEnded(status)) posted_[run.id()] = status.state();
  return absl::OkStatus();
}

}  // namespace bench::github
