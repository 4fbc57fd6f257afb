#include "controller/github/threads.h"

#include <bit>

#include "controller/explain/explanations.h"
#include "controller/github/command.h"
#include "report/phrases.h"

namespace bench::github {
namespace {

constexpr const char* kMarker = "<!-- delta-bench report -->";
constexpr size_t kMostJobsShown = 6;
// Each edit counts against GitHub's 500 an hour, so a forecast alone is seldom a reason for one.
constexpr double kSecondsBetweenForecasts = 600;
constexpr int kLastPlaceFollowed = 5;

// What is worth an edit when it changes.
std::string Stage(const v1::JobStatus& status) {
  const std::string& phase = status.progress().phase();
  // The first, and then each time that they have doubled.
  const size_t regressions = std::ranges::count_if(status.settled(), &v1::CaseReport::regression);
  return fmt::format("{} {} {} {} {}", std::bit_width(regressions),
                     phase.substr(0, phase.find(" (")),
                     std::min(status.place(), kLastPlaceFollowed + 1), status.obstacle().empty(),
                     status.has_seconds_to_start());
}

}  // namespace

void ReviseThread(GithubRecords& records, int64_t pull) {
  record::Thread thread = records.Find<record::Thread>(pull).value_or(record::Thread());
  thread.set_id(pull);
  thread.set_pull(pull);
  thread.set_revision(thread.revision() + 1);
  records.Put(thread, State::kOpen);
}

absl::StatusOr<std::vector<Threads::Shown>> Threads::LatestRuns(int64_t pull) const {
  std::vector<record::Run> runs;
  RETURN_IF_ERROR(
      context_.Transact([&](GithubRecords& records) { runs = records.OfPull<record::Run>(pull); }));
  std::vector<Shown> latest;
  std::set<int64_t> jobs;
  for (const record::Run& run : runs) {
    if (latest.size() == kMostJobsShown) break;
    if (!jobs.insert(run.job()).second) continue;
    ASSIGN_OR_RETURN(v1::JobStatus status, StatusOf(context_, run));
    latest.push_back({run, std::move(status)});
  }
  return latest;
}

absl::StatusOr<std::vector<int64_t>> Threads::OpenExplanations(
    const std::vector<Shown>& runs) const {
  const Explanations explanations{context_.dataset, context_.queue, context_.submitter};
  std::vector<int64_t> open;
  for (const Shown& shown : runs) {
    if (!context_.settings.explains || shown.status.state() != v1::SUCCEEDED ||
        CommentOf(shown.run.id()) != CommentOf(runs.front().run.id()))
      continue;
    ASSIGN_OR_RETURN(
        const int64_t job,
        explanations.OfWorstCases(shown.run.job(), context_.QueueKey(shown.run.id()) + " why",
                                  /*background=*/false, context_.is_stopping));
    if (job == 0) continue;
    ASSIGN_OR_RETURN(const Job found, context_.queue.Find(job));
    if (!found.has_ended()) open.push_back(job);
  }
  return open;
}

absl::StatusOr<std::string> Threads::Compose(const CommandState& command,
                                             const std::vector<Shown>& runs) const {
  const Shown& latest = runs.front();
  ASSIGN_OR_RETURN(CommentFacts facts, command.Facts(context_));
  for (const Shown& shown : runs) {
    if (CommentOf(shown.run.id()) == CommentOf(latest.run.id())) continue;
    ASSIGN_OR_RETURN(CommentFacts earlier, FactsOf(context_, shown.status));
    facts.others.push_back(Summarize(std::move(earlier), shown.run));
  }
  ASSIGN_OR_RETURN(const PullRequest pull, context_.repository.FindPull(latest.run.pull()));
  if (pull.head != latest.run.commit()) facts.newer_head = pull.head;
  // Without a catalog, only the job finds out that a suite is unknown.
  if (facts.report.ending().cause() == v1::Ending::BAD_INPUT) facts.ending = Usage({}) + "\n";
  facts.ending += kMarker;
  return RenderComment(facts);
}

absl::Status Threads::Post(const record::Thread& thread, const std::string& body) const {
  Repository& repository = context_.repository;
  if (thread.own_comment() != 0) {
    absl::Status edited = repository.EditComment(thread.own_comment(), body);
    if (!absl::IsNotFound(edited)) return edited;
  }
  // It was deleted, or there never was one, or its id was lost with the answer that gave it.
  ASSIGN_OR_RETURN(int64_t comment,
                   repository.FindOwnComment(thread.pull(), kMarker, /*is_unique=*/false));
  if (comment != 0) {
    RETURN_IF_ERROR(repository.EditComment(comment, body));
  } else {
    ASSIGN_OR_RETURN(comment, repository.PostComment(thread.pull(), body));
  }
  return context_.Transact([&](GithubRecords& records) {
    record::Thread current = records.Find<record::Thread>(thread.id()).value_or(thread);
    current.set_own_comment(comment);
    records.Put(current, State::kOpen);
  });
}

absl::Status Threads::Publish(const record::Thread& thread) {
  ASSIGN_OR_RETURN(const std::vector<Shown> runs, LatestRuns(thread.pull()));
  if (runs.empty()) return context_.Save(thread, State::kClosed);  // Their rows are damaged.
  ASSIGN_OR_RETURN(const CommandState command, CommandState::Read(context_, runs.front().run));
  ASSIGN_OR_RETURN(const std::vector<int64_t> explaining, OpenExplanations(runs));
  std::string stage =
      fmt::format("{} {} {}", thread.revision(), command.Stage(), explaining.size());
  for (const Shown& part : command.parts) stage += " " + Stage(part.status);
  for (const Shown& shown : runs)
    stage += fmt::format(" {} {}", shown.run.job(), Word(shown.status.state()));

  Posted& posted = posted_[thread.pull()];
  const bool is_forecast_old = runs.front().status.state() == v1::QUEUED &&
                               posted.since.Seconds() > kSecondsBetweenForecasts;
  if (stage != posted.stage || is_forecast_old) {
    const absl::StatusOr<std::string> body = Compose(command, runs);
    const bool is_news = body.ok() && *body != posted.body;
    // After a failure, either text may be there.
    if (is_news) posted = {};
    RETURN_IF_ERROR(NotePost(context_, runs.front().run, "comment",
                             is_news ? Post(thread, *body) : body.status()));
    for (size_t i = 1; i < runs.size(); ++i)
      RETURN_IF_ERROR(NotePost(context_, runs[i].run, "comment", absl::OkStatus()));
    posted = {stage, *body};
  }
  if (!explaining.empty() || !command.has_ended() ||
      !std::ranges::all_of(runs, HasEnded, &Shown::status))
    return absl::OkStatus();
  posted_.erase(thread.pull());
  return context_.Transact([&](GithubRecords& records) {
    const record::Thread current = records.Find<record::Thread>(thread.id()).value_or(thread);
    if (current.revision() == thread.revision()) records.Put(current, State::kClosed);
  });
}

}  // namespace bench::github
