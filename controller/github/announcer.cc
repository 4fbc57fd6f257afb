#include "controller/github/announcer.h"

#include <absl/time/clock.h>

#include "base/digest.h"
#include "controller/archive/job_reader.h"
#include "controller/explain/explanations.h"
#include "controller/store/history_tables.h"
#include "report/announcement.h"

namespace bench::github {
namespace {

// An older one is no news, as when the setting has just been turned on.
constexpr absl::Duration kOldestNews = absl::Hours(72);
constexpr double kSecondsBetweenTries = 30;
constexpr size_t kMostExplainedJobs = 3;

// Apart from all comments' ids.
int64_t IdOfAnnouncement(const std::string& commit) {
  return 2 * kPythonIdOffset + std::stoll(Sha256(commit).substr(0, 14), nullptr, 16);
}

// By commit, those that are yet to be told. None while more of a commit's may be on their way.
std::map<std::string, std::vector<v1::history::Change>> UntoldChanges(GithubRecords& records,
                                                                      const std::string& project) {
  std::map<std::string, std::vector<v1::history::Change>> untold;
  HistoryTables history(records.tables());
  v1::history::ChangesRequest request;
  request.set_project(project);
  request.set_limit(300);
  const v1::history::ChangeListing listing = history.Changes(request);
  for (const v1::history::Change& change : listing.changes()) {
    if (change.verdict() == v1::WORSE && change.has_first_bad() && !change.has_expected() &&
        absl::FromUnixMicros(change.found_at()) > absl::Now() - kOldestNews)
      untold[change.first_bad()].push_back(change);
  }
  std::erase_if(untold, [&](const auto& entry) {
    return records.Find<record::Reply>(IdOfAnnouncement(entry.first)).has_value();
  });
  const auto is_watchers = [](const auto& bisection) { return bisection.change() != 0; };
  if (!untold.empty() &&
      (history.HasSuspicion(project) || std::ranges::any_of(history.OpenBisections(), is_watchers)))
    untold.clear();
  return untold;
}

}  // namespace

absl::Status Announcer::Announce(const std::string& commit, const Changes& changes) const {
  std::vector<ConfirmedRegression> found;
  for (const v1::history::Change& change : changes)
    found.push_back({change, {}, context_.Page(change.job())});
  std::ranges::sort(found, std::greater(), [](const ConfirmedRegression& one) {
    return one.change.has_ratio() ? one.change.ratio() : INFINITY;
  });
  const Explanations explanations{context_.dataset, context_.queue, context_.submitter};
  for (size_t i = 0; i < found.size(); ++i) {
    const int64_t job = found[i].change.job();
    if (context_.settings.explains && i < kMostExplainedJobs) {
      // With the watcher's key, so that its explanation serves.
      ASSIGN_OR_RETURN(const int64_t explaining,
                       explanations.OfWorstCases(job, fmt::format("watch why {}", job),
                                                 /*background=*/true, context_.is_stopping));
      if (explaining != 0 && !context_.queue.Find(explaining).value_or(Job()).has_ended())
        return absl::OkStatus();
    }
    // The change has the figure, should its job be deleted or damaged.
    found[i].report = archive::JobReader(context_.dataset, job, context_.is_stopping)
                          .Report()
                          .value_or(v1::Report());
    RETURN_IF_ERROR(AttachExplanations(context_.dataset, found[i].report, context_.is_stopping));
  }
  record::Reply reply;
  reply.set_id(IdOfAnnouncement(commit));
  ASSIGN_OR_RETURN(const int64_t pull, context_.repository.FindMergedPull(commit));
  reply.set_pull(pull);
  reply.set_body(RenderAnnouncement(commit, found));
  return context_.Save(reply, pull == 0 ? State::kClosed : State::kOpen);
}

absl::Status Announcer::Round() {
  if (since_failure_ && since_failure_->Seconds() < kSecondsBetweenTries) return last_outcome_;
  ASSIGN_OR_RETURN(const Profile profile, context_.LoadProfile());
  std::map<std::string, Changes> untold;
  last_outcome_ = context_.Transact(
      [&](GithubRecords& records) { untold = UntoldChanges(records, profile.description.name()); });
  for (const auto& [commit, changes] : untold) last_outcome_.Update(Announce(commit, changes));
  since_failure_ = last_outcome_.ok() ? std::nullopt : std::optional(Stopwatch());
  return last_outcome_;
}

}  // namespace bench::github
