#include "controller/github/triage.h"

#include <absl/time/clock.h>

#include "base/log.h"
#include "controller/github/replies.h"
#include "report/document.h"

namespace bench::github {
namespace {

// Strangers must not use up GitHub's 500 posts an hour.
constexpr size_t kMostRefusalsInAnHour = 30;

// Why a command of someone who may give it is not carried out. Empty if it is.
std::string WhyRefused(const absl::StatusOr<Command>& command, const PullRequest& pull,
                       const std::vector<std::string>& suites) {
  if (!command.ok())
    return Explain("That is not quite a command.", command.status()) + "\n" + Usage(suites);
  if (command->verb != Command::Verb::kRun) return "";
  const auto is_named = [&](const std::string& suite) {
    return Lowercase(suite) == command->suite;
  };
  if (!suites.empty() && !command->suite.empty() && command->suite != "all" &&
      std::ranges::none_of(suites, is_named)) {
    return Explain("That is not quite a command.",
                   BadInput("unknown suite {}.{}", Quote(command->suite),
                            Suggestion(command->suite, suites))) +
           "\n" + Usage(suites);
  }
  if (!pull.is_open) return "**Nothing was run: this pull request is closed.**\n";
  // A shortened id would not do: a commit that starts alike is quickly made.
  if (!pull.is_from_fork || command->commit.size() == pull.head.size()) return "";
  return "**For a fork, name the commit in full.** Its author could push between your review and "
         "our "
         "look-up. If this is the commit that you reviewed, comment:\n\n" +
         CodeBlock(command->LineFor(pull.head));
}

}  // namespace

absl::Status Triage::Conclude(const record::Comment& comment, const std::string& outcome,
                              const std::function<void(GithubRecords&)>& follow_up) const {
  RETURN_IF_ERROR(context_.Transact([&](GithubRecords& records) {
    records.Put(comment, State::kClosed);
    if (follow_up) follow_up(records);
  }));
  Log("pull request {}: comment {} by {}: {}", comment.pull(), comment.id(), comment.author(),
      outcome);
  return absl::OkStatus();
}

absl::Status Triage::TurnAway(const record::Comment& comment, const PullRequest& pull,
                              const absl::Status& check) {
  const std::string author = InlineMarkdown(Literal(comment.author()));
  record::Reply reply = ReplyTo(
      comment, check.ok()
                   ? fmt::format("**Nothing was run: {} needs write, maintain or admin "
                                 "permission.** Ask a maintainer to give the command.\n",
                                 author)
                   : fmt::format("**Nothing was run: the permission of {} could not be checked.** "
                                 "The controller's log says what GitHub refused.\n",
                                 author));
  reply.set_refused_author(Lowercase(comment.author()));
  const auto is_alike = [&](const record::Reply& earlier) {
    return earlier.refused_author() == reply.refused_author() && earlier.body() == reply.body();
  };
  while (!refusals_.empty() && refusals_.front().Seconds() > 3600) refusals_.pop_front();
  return Conclude(
      comment, check.ok() ? "refused, for lack of permission" : Message(check),
      [&](GithubRecords& records) {
        if (!pull.is_open || refusals_.size() >= kMostRefusalsInAnHour ||
            std::ranges::any_of(records.OfPull<record::Reply>(comment.pull()), is_alike))
          return;
        records.Add(reply);
        refusals_.emplace_back();
      });
}

absl::Status Triage::Accept(const record::Comment& comment, const Command& command,
                            const PullRequest& pull) const {
  return Conclude(comment, "accepted", [&](GithubRecords& records) {
    if (!comment.has_rerun_of()) records.Add(FollowUpOf<record::Reaction>(comment));
    if (command.verb != Command::Verb::kRun) {
      auto asked = FollowUpOf<QueueCommand>(comment);
      asked.set_is_cancel(command.verb == Command::Verb::kCancel);
      return records.Add(asked);
    }
    auto order = FollowUpOf<record::Order>(comment);
    order.set_line(comment.has_rerun_of() ? command.LineFor(comment.commit()) : comment.line());
    order.set_accepted_unix_seconds(absl::ToUnixSeconds(absl::Now()));
    order.set_base_branch(pull.base_branch);
    order.set_head(pull.head);
    records.Add(order);
  });
}

absl::Status Triage::Decide(const record::Comment& comment) {
  Repository& repository = context_.repository;
  const absl::StatusOr<PullRequest> pull = repository.FindPull(comment.pull());
  if (absl::IsNotFound(pull.status())) {
    // A token that has lost its access gets the same answer, and then the command must wait.
    RETURN_IF_ERROR(repository.CheckIssueIsVisible(comment.pull()));
    return Conclude(comment, "ignored, since it is on a plain issue");
  }
  RETURN_IF_ERROR(pull.status());
  const absl::StatusOr<bool> may_write = repository.MayWrite(comment.author());
  if (absl::IsUnavailable(may_write.status()) || absl::IsCancelled(may_write.status()))
    return may_write.status();
  if (!may_write.value_or(false)) return TurnAway(comment, *pull, may_write.status());

  ASSIGN_OR_RETURN(const Profile profile, context_.LoadProfile());
  const std::vector<std::string> suites = SuitesOf(profile);
  absl::StatusOr<Command> command = Command::Parse(comment.line(), suites);
  if (command.ok() && comment.has_rerun_of()) command->commit = comment.commit();
  const std::string objection = WhyRefused(command, *pull, suites);
  if (objection.empty()) return Accept(comment, *command, *pull);
  return Conclude(comment, "answered, and not run",
                  [&](GithubRecords& records) { records.Add(ReplyTo(comment, objection)); });
}

}  // namespace bench::github
