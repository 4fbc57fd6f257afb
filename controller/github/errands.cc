#include "controller/github/errands.h"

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
absl::Status Cancel(const Context& context, record::Errand errand) {
  RETURN_IF_ERROR(context.Transact([&](GithubRecords& records) {
    if (!errand.targets().empty()) return;
    for (const record::Order& order : records.OfPull<record::Order>(errand.pull())) {
      if (order.id() < errand.id() && IsUnderWay(context, records, order))
        errand.add_targets(order.id());
    }
    records.Put(errand, State::kOpen);
  }));
  if (errand.targets().empty())
    return Answer(context, errand, "**This pull request has no job that waits or runs.**\n");
  for (const int64_t order : errand.targets()) {
    RETURN_IF_ERROR(context.queue.Withdraw(context.QueueKey(order), absl::Now()).status());
  }
  return context.Save(errand, State::kClosed);
}

absl::Status ShowQueue(const Context& context, const record::Errand& errand) {
  ASSIGN_OR_RETURN(v1::QueueListing listing, context.queue.List(absl::Now()));
  while (listing.jobs_size() > kMostJobsInReply) listing.mutable_jobs()->RemoveLast();
  for (v1::JobStatus& job : *listing.mutable_jobs()) {
    // Another project's branches may be private.
    const bool is_ours = Lowercase(job.project()) == Lowercase(context.settings.project);
    job.set_base_ref(is_ours ? Shorten(job.base_ref(), kMaxRefLength) : "another project");
    job.set_candidate_ref(is_ours ? Shorten(job.candidate_ref(), kMaxRefLength) : "");
    job.set_obstacle(Shorten(job.obstacle(), 2 * kMaxRefLength));
  }
  return Answer(context, errand, RenderQueue(listing, {.format = Format::kMarkdown}));
}

}  // namespace

absl::Status RunErrand(const Context& context, const record::Errand& errand) {
  return errand.is_cancel() ? Cancel(context, errand) : ShowQueue(context, errand);
}

}  // namespace bench::github
