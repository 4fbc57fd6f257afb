#include "controller/github/workflow.h"

#include <absl/time/clock.h>

#include "base/stopwatch.h"
#include "controller/github/checks.h"
#include "controller/github/dispatcher.h"
#include "controller/github/payloads.h"
#include "controller/github/replies.h"
#include "controller/github/threads.h"
#include "controller/github/triage.h"
#include "report/document.h"
#include "report/queue_report.h"

namespace bench::github {
namespace {

constexpr double kSecondsOfOutageToBear = 600;
constexpr double kMostSecondsBetweenLooks = 30;

Settings SettingsFor(const v1::AnswerRequest& request) {
  const std::string home = request.server_url() + "/" + request.repository();
  return {.api_url = request.api_url(),
          .repository = request.repository(),
          .project = request.project(),
          .page_of_run = fmt::format("{}/actions/runs/{}", home, request.run()),
          .clone_url = home + ".git",
          .token_file = request.token_file(),
          .is_blocking = request.is_blocking(),
          .job = request.settings()};
}

class OneRun final : public Workflow {
 public:
  OneRun(const v1::AnswerRequest& request, std::optional<record::Comment> comment,
         archive::Dataset& dataset, Queue& queue, Submitter& submitter,
         const Cancelled& is_stopping)
      : run_(request.run()),
        comment_(std::move(comment)),
        settings_(SettingsFor(request)),
        repository_(settings_, is_stopping),
        context_{settings_, dataset.store(), dataset, queue, submitter, repository_, is_stopping} {}

  absl::StatusOr<v1::AnswerProgress> Step(bool withdraws) override {
    progress_.set_is_done(true);
    if (!comment_) return progress_;
    const absl::Status worked = Work(withdraws);
    if (worked.ok()) since_success_ = {};
    if (absl::IsUnavailable(worked) && since_success_.Seconds() < kSecondsOfOutageToBear) {
      progress_.set_is_done(false);
      progress_.set_news(Message(worked));
    } else if (!worked.ok()) {
      return Failure(
          "{}\nThe workflow needs these permissions: `actions: write`, `contents: read`, "
          "`pull-requests: write` and `statuses: write`.",
          Message(worked));
    }
    return progress_;
  }

 private:
  template <typename Record>
  absl::Status ForOpen(const std::function<absl::Status(const Record&)>& handle) {
    std::vector<Record> open;
    RETURN_IF_ERROR(
        context_.Transact([&](GithubRecords& records) { open = records.OpenAfter<Record>(0); }));
    for (const Record& one : open) {
      progress_.set_is_done(false);
      RETURN_IF_ERROR(handle(one));
    }
    return absl::OkStatus();
  }

  absl::Status WithdrawJobs() {
    for (const int64_t order : {comment_->id(), comment_->id() + kPythonIdOffset}) {
      RETURN_IF_ERROR(
          context_.queue.Withdraw(context_.QueueKey(order), absl::Now(), "with its workflow's run")
              .status());
    }
    return absl::OkStatus();
  }

  absl::Status Work(bool withdraws) {
    RETURN_IF_ERROR(context_.Transact([&](GithubRecords& records) { records.Add(*comment_); }));
    if (withdraws) RETURN_IF_ERROR(WithdrawJobs());
    RETURN_IF_ERROR(ForOpen<record::Comment>(std::bind_front(&Triage::Decide, &triage_)));
    // First, since only its answer tells a workflow's token which comments are its own.
    RETURN_IF_ERROR(ForOpen<record::Reaction>(std::bind_front(PostReaction, std::cref(context_))));
    RETURN_IF_ERROR(ForOpen<QueueCommand>(std::bind_front(&OneRun::RunQueueCommand, this)));
    RETURN_IF_ERROR(ForOpen<record::Order>([&](const record::Order& order) {
      if (!withdraws) RETURN_IF_ERROR(LookForTurn());
      return withdraws || has_turn_ ? Dispatch(context_, order) : absl::OkStatus();
    }));
    RETURN_IF_ERROR(ForOpen<record::Reply>(std::bind_front(PostReply, std::cref(context_))));
    RETURN_IF_ERROR(ForOpen<record::Thread>(std::bind_front(&Threads::Publish, &threads_)));
    return ForOpen<record::Run>([&](const record::Run& run) {
      ASSIGN_OR_RETURN(const CommandState command, CommandState::Read(context_, run));
      ASSIGN_OR_RETURN(const CommentFacts facts, command.Facts(context_));
      progress_.set_job(facts.status.job());
      progress_.set_news(fmt::format("Job {}: {}", facts.status.job(), Phase(facts.status)));
      return checks_.Publish(run);
    });
  }

  // A concurrency group would not do, since GitHub drops a waiting run when another comes.
  absl::Status LookForTurn() {
    if (has_turn_ || since_look_.Seconds() < seconds_between_looks_) return absl::OkStatus();
    ASSIGN_OR_RETURN(const WorkflowRuns runs, repository_.FindRunsBeside(run_));
    const auto earlier = std::ranges::find_if(
        runs.others, [&](const WorkflowRun& other) { return other.id < run_ && other.is_running; });
    has_turn_ = earlier == runs.others.end();
    if (!has_turn_) progress_.set_news(fmt::format("Waiting for the run {}", earlier->id));
    since_look_ = {};
    seconds_between_looks_ = std::min(1.5 * seconds_between_looks_ + 0.5, kMostSecondsBetweenLooks);
    return absl::OkStatus();
  }

  absl::Status RunQueueCommand(const QueueCommand& asked) {
    ASSIGN_OR_RETURN(const WorkflowRuns runs, repository_.FindRunsBeside(run_));
    std::string list;
    for (const WorkflowRun& other : runs.others) {
      // A run has the title of its pull request.
      if (asked.is_cancel() && (other.title != runs.own.title || other.id > run_)) continue;
      if (asked.is_cancel()) RETURN_IF_ERROR(repository_.CancelRun(other.id));
      list += fmt::format("- [Run {0}]({1}/{0}): {2}\n", other.id,
                          settings_.page_of_run.substr(0, settings_.page_of_run.rfind('/')),
                          InlineMarkdown(Literal(Shorten(other.title, 100))));
    }
    if (list.empty()) {
      return Answer(context_, asked,
                    asked.is_cancel() ? "**This pull request has no job that waits or runs.**\n"
                                      : "**The queue is empty.**\n");
    }
    return Answer(
        context_, asked,
        (asked.is_cancel() ? "**These runs are being cancelled.**\n\n"
                           : "**These runs have not ended.** They go in this order.\n\n") +
            list);
  }

  const int64_t run_;
  const std::optional<record::Comment> comment_;
  const Settings settings_;
  Repository repository_;
  const Context context_;
  Triage triage_{context_};
  Threads threads_{context_};
  Checks checks_{context_};
  v1::AnswerProgress progress_;
  Stopwatch since_success_;
  Stopwatch since_look_;
  double seconds_between_looks_ = 0;
  bool has_turn_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Workflow>> Workflow::Start(const v1::AnswerRequest& request,
                                                          archive::Dataset& dataset, Queue& queue,
                                                          Submitter& submitter,
                                                          const Cancelled& is_stopping) {
  for (const std::string& url : {request.api_url(), request.server_url()}) {
    if (!IsMadeOf(url, ":/.-_~%[]") || !Origin::Of(url).value_or(Origin()).IsFitForSecrets())
      return BadInput("GitHub's addresses must be https URLs, since the token goes there.");
  }
  if (!IsMadeOf(request.repository(), "/-_."))
    return BadInput("the repository must be OWNER/NAME, such as delta-io/delta-rs.");
  RETURN_IF_ERROR(ReadToken(request.token_file()).status());
  ASSIGN_OR_RETURN(Delivery delivery, Delivery::Read("issue_comment", "", request.event()));
  return std::make_unique<OneRun>(request, std::move(delivery.command), dataset, queue, submitter,
                                  is_stopping);
}

}  // namespace bench::github
