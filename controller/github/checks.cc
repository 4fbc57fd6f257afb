#include "controller/github/checks.h"

#include "analysis/outcome.h"
#include "report/document.h"
#include "report/phrases.h"

namespace bench::github {
namespace {

Check::State StateOf(const CommandState& command, Outcome outcome) {
  using enum Check::State;
  const auto has = [&](v1::JobState state) {
    return std::ranges::any_of(command.parts,
                               [&](const auto& part) { return part.status.state() == state; });
  };
  if (!command.has_ended())
    return command.parts.front().status.state() == v1::QUEUED && !has(v1::RUNNING) ? kQueued
                                                                                   : kRunning;
  if (outcome == Outcome::kClear) return kClear;
  if (outcome == Outcome::kRegressed) return kRegressed;
  return has(v1::CANCELLED) ? kCancelled : kIncomplete;
}

}  // namespace

// A commit has one status of each name, and it belongs to the latest command.
absl::StatusOr<bool> Checks::IsSuperseded(const record::Run& run) const {
  std::vector<record::Run> runs;
  RETURN_IF_ERROR(context_.Transact(
      [&](GithubRecords& records) { runs = records.OfPull<record::Run>(run.pull()); }));
  return std::ranges::any_of(runs, [&](const record::Run& other) {
    return CommentOf(other.id()) > CommentOf(run.id()) && other.commit() == run.commit() &&
           other.check_name() == run.check_name();
  });
}

absl::Status Checks::Post(const CommandState& command, record::Run& run) const {
  // A check run that has begun must be brought to its end.
  ASSIGN_OR_RETURN(const bool is_superseded, IsSuperseded(run));
  if (is_superseded && run.check_run() == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(CommentFacts facts, command.Facts(context_));
  facts.report.clear_progress();
  const std::string headline = facts.headline.empty() ? Headline(facts.report) : facts.headline;
  const Check check{
      .state = StateOf(command, facts.outcome),
      .name = run.check_name(),
      .commit = run.commit(),
      .title = WithoutMarks(headline),
      .summary = command.has_ended() ? RenderComment(facts) : InlineMarkdown(headline),
      .page = facts.page};
  if (context_.settings.app_id.empty()) return context_.repository.PostStatus(check);
  ASSIGN_OR_RETURN(const int64_t id, context_.repository.PutCheckRun(run.check_run(), check));
  run.set_check_run(id);
  return absl::OkStatus();
}

absl::Status Checks::Publish(const record::Run& run) {
  ASSIGN_OR_RETURN(CommandState command, CommandState::Read(context_, run));
  const int64_t comment = CommentOf(run.id());
  if (posted_.contains(comment) && posted_[comment] == command.Stage()) return absl::OkStatus();
  posted_.erase(comment);
  std::set<int64_t> open;
  RETURN_IF_ERROR(context_.Transact([&](GithubRecords& records) {
    for (const CommandState::Part& part : command.parts) {
      if (records.IsOpen<record::Run>(part.run.id())) open.insert(part.run.id());
    }
  }));
  if (open.empty()) return absl::OkStatus();
  for (CommandState::Part& part : command.parts) {
    // A stored second run may have a check of its own, which must end too.
    if (part.run.check_name().empty()) continue;
    if (!open.contains(part.run.id())) part.run.clear_check_run();  // An ended one can't go on.
    RETURN_IF_ERROR(NotePost(context_, part.run, "check", Post(command, part.run)));
    RETURN_IF_ERROR(context_.Save(part.run, State::kOpen));
  }
  if (!command.has_ended()) {
    posted_[comment] = command.Stage();
    return absl::OkStatus();
  }
  return context_.Transact([&](GithubRecords& records) {
    for (const CommandState::Part& part : command.parts) records.Put(part.run, State::kClosed);
  });
}

}  // namespace bench::github
