#include "controller/github/dispatcher.h"

#include <absl/time/clock.h>

#include "base/log.h"
#include "controller/github/command.h"
#include "controller/github/replies.h"
#include "controller/github/threads.h"
#include "controller/jobs/affected.h"
#include "controller/jobs/submission_check.h"

namespace bench::github {
namespace {

// For which a repository that can't be fetched is tried again, before the author is told.
constexpr absl::Duration kPatience = absl::Hours(1);

// A run of a part has a name of its own, so that it can't pass for the whole.
std::string CheckName(const v1::JobSpec& spec, const v1::Settings& usual) {
  const v1::Settings& settings = spec.settings();
  std::string name = kCheckName;
  if (settings.suite() != usual.suite()) name += "/" + Shorten(settings.suite(), 60);
  if (settings.scale() != usual.scale()) name += "/" + Shorten(settings.scale(), 20);
  if (settings.storage_latency_seconds() > 0)
    name += fmt::format("/{:g}ms", 1e3 * settings.storage_latency_seconds());
  return settings.cases().empty() ? name : name + "/some-cases";
}

v1::Submission SubmissionFor(const Command& command, const Settings& bot) {
  v1::Submission submission;
  *submission.mutable_project() = bot.project;
  v1::Settings& settings = *submission.mutable_settings() = bot.job;
  if (!command.suite.empty()) settings.set_suite(command.suite);
  if (!command.scale.empty()) settings.set_scale(command.scale);
  for (const std::string& glob : command.cases) settings.add_cases(glob);
  if (!command.latency.empty()) {
    settings.set_storage_latency_seconds(command.latency_seconds);
    settings.set_starts_store(settings.storage_backend().empty());
    if (settings.starts_store()) settings.set_storage_backend("s3");
  }
  settings.mutable_checks();  // As benchctl sends it, so that equal jobs join.
  return submission;
}

bool IsForPython(const record::Order& order) { return order.id() != CommentOf(order.id()); }

absl::Status Follow(const Context& context, const Profile& profile, const record::Order& order,
                    int64_t job) {
  ASSIGN_OR_RETURN(const v1::JobSpec spec,
                   context.store.Get([&](Tables& tables) { return tables.Spec(job); }));
  // The usual build leaves the Python package out, so a change to it would come out `same`.
  bool adds_python = false;
  if (!spec.has_work()) {
    const Git mirror(context.submitter.MirrorFolder(spec), context.is_stopping);
    ASSIGN_OR_RETURN(adds_python, TouchesPython(mirror, profile, spec));
  }
  Log("pull request {}: comment {} is job {}", order.pull(), CommentOf(order.id()), job);
  return context.Transact([&](GithubRecords& records) {
    if (adds_python) {
      record::Order second = order;
      second.set_id(order.id() + kPythonIdOffset);
      records.Add(second);
    }
    auto run = FollowUpOf<record::Run>(order);
    run.set_job(job);
    run.set_commit(spec.candidate().commit());
    if (!IsForPython(order)) run.set_check_name(CheckName(spec, context.settings.job));
    records.Put(order, State::kClosed);
    records.Add(run);
    ReviseThread(records, order.pull());
  });
}

}  // namespace

absl::Status Dispatch(const Context& context, const record::Order& order) {
  const std::string key = context.QueueKey(order.id());
  ASSIGN_OR_RETURN(const auto earlier,
                   context.store.Get([&](Tables& tables) { return tables.FindSubmission(key); }));
  if (earlier && earlier->job == 0)
    return Answer(context, order, "**Nothing was run: it was cancelled before it was queued.**\n");
  ASSIGN_OR_RETURN(const Profile profile, context.LoadProfile());
  if (earlier) return Follow(context, profile, order, earlier->job);

  ASSIGN_OR_RETURN(const Command command, Command::Parse(order.line(), SuitesOf(profile)));
  v1::Submission submission = SubmissionFor(command, context.settings);
  if (IsForPython(order)) submission.mutable_work()->set_python(true);
  if (const absl::Status checked =
          CheckSubmission(submission, profile, context.submitter.projects().is_shared());
      !checked.ok()) {
    return Answer(context, order,
                  Explain("Nothing was run.", checked) + "\n" + Usage(SuitesOf(profile)));
  }
  const Mirrors::Hold hold = context.submitter.HoldMirrors();
  absl::StatusOr<v1::JobSpec> spec = context.submitter.PinPullRequest(
      submission, {order.pull(), order.base_branch(), order.head(), command.commit},
      context.is_stopping);
  if (context.is_stopping()) return Interrupted();
  if (spec.ok() && !context.settings.clone_url.empty()) {
    // For the command that repeats it, on a clone.
    if (const fs::path file = RelativeTo(spec->profile_file(), spec->repository()); !file.empty())
      spec->set_profile_file("./" + file.string());
    spec->set_repository(context.settings.clone_url);
  }
  ASSIGN_OR_RETURN(const std::string author, context.AuthorOf(order.id()));
  const absl::StatusOr<v1::Receipt> receipt =
      spec.ok() ? context.queue.Add({.spec = *spec, .key = key, .owner = author}, absl::Now())
                : spec.status();
  if (receipt.ok()) return Follow(context, profile, order, receipt->job());
  if (absl::IsUnavailable(receipt.status())) return receipt.status();
  const bool is_patient =
      absl::Now() < absl::FromUnixSeconds(order.accepted_unix_seconds()) + kPatience;
  if (absl::IsFailedPrecondition(receipt.status()) && is_patient)
    return Outage("{}", Message(receipt.status()));
  return Answer(context, order, Explain("Nothing was run.", receipt.status()));
}

}  // namespace bench::github
