#include "controller/github/queue_commands.h"

#include <absl/time/clock.h>

#include "controller/github/replies.h"
#include "report/queue_report.h"

namespace bench::github {
namespace {

constexpr int kMostJobsInReply = 40;
constexpr size_t kMaxRefLength = 100;

// Whether its job has not ended, or is yet to be queued.
bool IsUnderWay(const Context& context, GithubRecords& records, const record::Order& order) {
  const auto submission = records.tables().FindSubmission(context.QueueKey(order.id()));
  if (!submission) return !records.Find<record::Reply>(order.id());
  return !submission->withdrawn && !records.tables().FindJob(submission->job).value().has_ended();
}

// Withdraws the submissions, so a job that someone else has joined goes on for them.
absl::Status Cancel(const Context& context, QueueCommand asked) {
  RETURN_IF_ERROR(context.Transact([&](GithubRecords& records) {
    if (!asked.targets().empty()) return;
    for (const record::Order& order : records.OfPull<record::Order>(asked.pull())) {
      if (CommentOf(order.id()) < asked.id() && IsUnderWay(context, records, order))
        asked.add_targets(order.id());
    }
    records.Put(asked, State::kOpen);
  }));
  if (asked.targets().empty())
    return Answer(context, asked, "**This pull request has no job that waits or runs.**\n");
  ASSIGN_OR_RETURN(const std::string author, context.AuthorOf(asked.id()));
  const std::string how =
      fmt::format("by {}, in a comment on pull request {}", author, asked.pull());
  for (const int64_t order : asked.targets()) {
    RETURN_IF_ERROR(context.queue.Withdraw(context.QueueKey(order), absl::Now(), how).status());
  }
  return context.Save(asked, State::kClosed);
}

absl::Status ShowQueue(const Context& context, const QueueCommand& asked) {
  ASSIGN_OR_RETURN(v1::QueueListing listing, context.queue.List(absl::Now()));
  while (listing.jobs_size() > kMostJobsInReply) listing.mutable_jobs()->RemoveLast();
  for (v1::JobStatus& job : *listing.mutable_jobs()) {
    // Another project's branches may be private.
    const bool is_ours = Lowercase(job.project()) == Lowercase(context.settings.project.project());
    job.set_base_ref(is_ours ? Shorten(job.base_ref(), kMaxRefLength) : "another project");
    job.set_candidate_ref(is_ours ? Shorten(job.candidate_ref(), kMaxRefLength) : "");
    job.set_obstacle(Shorten(job.obstacle(), 2 * kMaxRefLength));
  }
  return Answer(context, asked, RenderQueue(listing, {.format = Format::kMarkdown}));
}

}  // namespace

absl::Status RunQueueCommand(const Context& context, const QueueCommand& asked) {
  return asked.is_cancel() ? Cancel(context, asked) : ShowQueue(context, asked);
}

}  // namespace bench::github
