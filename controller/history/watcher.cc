#include "controller/history/watcher.h"

#include <absl/time/clock.h>

#include "analysis/branch_trends.h"
#include "analysis/change_points.h"
#include "base/digest.h"
#include "base/text.h"
#include "controller/explain/explanations.h"
#include "controller/history/dependency_drift.h"
#include "controller/jobs/submission_check.h"
#include "controller/store/history_tables.h"
#include "report/archive_report.h"

namespace bench {
namespace {

using history_record::Trend;
using history_record::Watch;

constexpr const char* kLargeSet = "large";
// A queue that is busy for longer puts it off to the next night.
constexpr absl::Duration kLengthOfNight = absl::Hours(6);
constexpr int kMostFailures = 3;

Trend* Suspected(Watch& watch) {
  const auto found = std::ranges::find_if(*watch.mutable_trends(), &Trend::has_suspected_from);
  return found == watch.mutable_trends()->end() ? nullptr : &*found;
}

bool IsCodesFault(const v1::Report& report) {
  const v1::Ending::Cause cause = report.ending().cause();
  return report.state() == v1::FAILED &&
         (cause == v1::Ending::BROKEN_CODE || cause == v1::Ending::BAD_INPUT);
}

// The base is built first. Once both are, a harness that fails may be either side's.
bool IsBaseBroken(const v1::Report& report, Watch& watch) {
  if (!IsCodesFault(report) || report.builds_size() == 1) return false;
  watch.set_failures(watch.failures() + 1);
  return report.builds().empty() || watch.failures() >= kMostFailures;
}

void Follow(const v1::Report& report, Watch& watch) {
  if (report.spec().is_unaffected()) return SkipCommit(watch, report.spec().candidate().commit());
  if (report.spec().has_candidate()) watch.set_tried(report.spec().candidate().commit());
  if (report.state() == v1::SUCCEEDED) {
    FollowCommit(watch, report);
  } else if (IsBaseBroken(report, watch)) {
    watch.clear_manifest();
  } else {
    return;
  }
  watch.set_measured(watch.tried());
  watch.clear_failures();
}

// The date on which this night began. Empty by day.
std::string Night(absl::Duration start, absl::Time now) {
  const absl::CivilDay day = absl::ToCivilDay(now - start, absl::UTCTimeZone());
  const bool is_night = now - start - absl::FromCivil(day, absl::UTCTimeZone()) < kLengthOfNight;
  return is_night ? absl::FormatCivilTime(day) : "";
}

}  // namespace

std::vector<Watcher::Kind> Watcher::OtherKindsFor(const Profile& profile,
                                                  const WatchSettings& settings) {
  std::vector<Kind> kinds;
  if (!profile.python_paths.empty() && !profile.benchmarks.contains(settings.job.suite()))
    kinds.push_back(Kind::kPython);
  if (settings.night_start && settings.job.suite() == "all" &&
      std::ranges::count(profile.description.catalog(), kLargeSet, &v1::Case::set) > 0)
    kinds.push_back(Kind::kLarge);
  return kinds;
}

v1::Submission Watcher::Comparison(const std::string& base, const std::string& candidate) const {
  v1::Submission submission;
  submission.mutable_project()->set_project(project_);
  submission.set_base_ref(base);
  submission.set_candidate_ref(candidate);
  submission.set_background(true);
  if (kind_ == Kind::kPython) submission.mutable_work()->set_python(true);
  *submission.mutable_settings() = settings_.job;
  if (kind_ == Kind::kLarge) {
    submission.mutable_settings()->set_suite(kLargeSet);
    submission.mutable_settings()->set_budget_seconds(settings_.large_budget_seconds);
  }
  return submission;
}

absl::Status Watcher::Check() const {
  const v1::Submission usual = Comparison("", "");
  ASSIGN_OR_RETURN(const Profile profile, jobs_.submitter.projects().Load(usual.project()));
  return CheckSubmission(usual, profile, /*is_shared=*/true);
}

absl::StatusOr<std::optional<v1::Submission>> Watcher::NextCommit(
    Watch& watch, const Cancelled& cancelled) const {
  // An empty ref is the default branch.
  auto commits = jobs_.submitter.RefsBetween(Comparison(watch.tried(), ""), cancelled);
  if (watch.tried().empty() || absl::IsInvalidArgument(commits.status())) {
    // The first look, or the branch was rewritten. Its head is compared with its parent.
    ASSIGN_OR_RETURN(const auto head, jobs_.submitter.RefsBetween(Comparison("", ""), cancelled));
    commits = jobs_.submitter.RefsBetween(Comparison(head[0] + "^", head[0]), cancelled);
    if (absl::IsInvalidArgument(commits.status())) commits = std::vector{head[0], head[0]};
    RETURN_IF_ERROR(commits.status());
    watch.clear_manifest();
    watch.set_measured(commits->front());
    watch.set_tried(commits->front());
  }
  RETURN_IF_ERROR(commits.status());
  const auto behind = std::ssize(*commits) - 1;
  if (behind == 0) return std::nullopt;
  const bool takes_all = behind > settings_.max_behind || kind_ == Kind::kLarge;
  v1::Submission next = Comparison(watch.measured(), takes_all ? commits->back() : commits->at(1));
  next.mutable_settings()->set_affected(true);
  return next;
}

absl::StatusOr<bool> Watcher::Skips(const v1::Submission& change, const v1::JobSpec& spec,
                                    const Cancelled& cancelled) const {
  if (kind_ != Kind::kPython) return false;
  ASSIGN_OR_RETURN(const Profile profile, jobs_.submitter.projects().Load(change.project()));
  ASSIGN_OR_RETURN(const bool touches, jobs_.submitter.TouchesPython(spec, profile, cancelled));
  return !touches;
}

absl::Status Watcher::SubmitNext(const Cancelled& cancelled) {
  Watch watch = *watch_;
  const std::string night =
      kind_ == Kind::kLarge
          ? Night(settings_.night_start.value_or(absl::ZeroDuration()), absl::Now())
          : "";
  if (kind_ == Kind::kLarge && night.empty()) return absl::OkStatus();
  std::optional<v1::Submission> next;
  bool is_new_commit = false;
  if (watch.has_dependency_change()) {
    next = Comparison(watch.dependency_change().commit(), watch.dependency_change().commit());
  } else if (const Trend* trend = Suspected(watch)) {
    next = Comparison(trend->links(trend->suspected_from()).from(), trend->links().rbegin()->to());
    v1::Settings& settings = *next->mutable_settings();
    settings.add_cases(trend->case_name());
    settings.set_awaited_measure(trend->measure());
    settings.set_max_pairs(std::max(settings.max_pairs(), kPairsToConfirm));
  } else if (const auto gaps = ClosedGaps(watch); !gaps.empty()) {
    next = Comparison(gaps[0].from(), gaps[0].to());
    for (const Watch::Gap& gap : gaps) next->mutable_settings()->add_cases(gap.case_name());
  } else {
    if (kind_ == Kind::kLarge && night == watch.night()) return absl::OkStatus();
    watch.set_night(night);
    ASSIGN_OR_RETURN(next, NextCommit(watch, cancelled));
    if (!next) return absl::OkStatus();
    is_new_commit = true;
  }
  const Mirrors::Hold hold = jobs_.submitter.HoldMirrors();
  absl::StatusOr<v1::JobSpec> spec = jobs_.submitter.Pin(*next, cancelled);
  if (watch.has_dependency_change() && spec.ok())
    RETURN_IF_ERROR(PinDependencies(jobs_, watch.dependency_change(), cancelled, *spec));
  if (is_new_commit && spec.ok()) {
    ASSIGN_OR_RETURN(const bool skips, Skips(*next, *spec, cancelled));
    if (skips) {
      SkipCommit(watch, next->candidate_ref());
      return Save(std::move(watch));
    }
  }
  watch.set_jobs(watch.jobs() + 1);
  const absl::StatusOr<int64_t> job = jobs_.Submit(
      std::move(spec), {.key = fmt::format("watch {} job {}", ContentKey({name_}), watch.jobs()),
                        .background = true,
                        .owner = "the watcher"});
  const bool is_gone = absl::IsInvalidArgument(job.status());  // A case, or a commit.
  if (is_gone && watch.has_dependency_change()) {
    watch.clear_dependency_change();
  } else if (Trend* trend = Suspected(watch); trend != nullptr && is_gone) {
    Confirm(*trend, std::nullopt);
  } else if (is_gone && !ClosedGaps(watch).empty()) {
    BridgeGaps(watch, {});
  } else {
    RETURN_IF_ERROR(job.status());
    watch.set_pending_job(*job);
  }
  return Save(std::move(watch));
}

std::optional<Bisector::Bisection> Watcher::BisectionFor(const history_record::Change& change,
                                                         const Cancelled& cancelled) const {
  history_record::BisectRequest request;
  *request.mutable_submission() = Comparison(change.from_commit(), change.to_commit());
  request.mutable_submission()->mutable_settings()->add_cases(change.case_name());
  request.set_measure(change.measure());
  absl::StatusOr<Bisector::Bisection> planned = bisector_.Plan(request, cancelled);
  return planned.ok() ? std::optional(*std::move(planned)) : std::nullopt;
}

absl::Status Watcher::TakeIn(const v1::Report& report, const Cancelled& cancelled) {
  Watch watch = *watch_;
  watch.clear_pending_job();
  if (watch.has_dependency_change()) {
    watch.clear_dependency_change();
    return Save(std::move(watch), [&](Tables& tables) {
      for (auto& change : ChangesWithDependencies(report)) HistoryTables(tables).PutChange(change);
    });
  }
  Trend* trend = Suspected(watch);
  if (trend == nullptr) {
    if (kind_ == Kind::kUsual && ClosedGaps(watch).empty())
      RETURN_IF_ERROR(NoteDependencies(jobs_, report, cancelled, watch));
    ClosedGaps(watch).empty() ? Follow(report, watch) : BridgeGaps(watch, report);
    return Save(std::move(watch));
  }
  // A runner's failure says nothing about the suspicion.
  watch.set_failures(watch.failures() + 1);
  if (report.state() != v1::SUCCEEDED && !IsCodesFault(report) && watch.failures() < kMostFailures)
    return Save(std::move(watch));
  watch.clear_failures();
  auto change = Confirm(*trend, FindProbe(report, trend->case_name(), trend->measure()));
  if (!change) return Save(std::move(watch));

  change->set_project(report.spec().project());
  change->set_subject(report.spec().candidate().subject());
  change->set_job(report.job());
  change->set_found_at(absl::ToUnixMicros(absl::Now()));
  auto bisection = BisectionFor(*change, cancelled);
  if (bisection && bisection->refs_size() == 2) change->set_first_bad(change->to_commit());
  const bool bisects =
      bisection && settings_.bisects && !change->has_first_bad() && change->verdict() == v1::WORSE;
  return Save(std::move(watch), [&](Tables& tables) {
    HistoryTables history(tables);
    if (history.Knows(*change)) return;
    history.PutChange(*change);
    if (!bisects) return;
    bisection->set_change(change->id());
    history.PutBisection(*bisection, /*is_open=*/true);
    change->set_bisection(bisection->id());
    history.PutChange(*change);
  });
}

absl::Status Watcher::Save(Watch watch, const std::function<void(Tables&)>& more) {
  watch_.reset();
  RETURN_IF_ERROR(jobs_.store().Transact([&](Tables& tables) {
    HistoryTables(tables).PutWatch(name_, watch);
    if (more) more(tables);
    return absl::OkStatus();
  }));
  watch_ = std::move(watch);
  since_poll_.reset();
  return absl::OkStatus();
}

absl::Status Watcher::Step(const Cancelled& cancelled) {
  absl::Status outcome = Contained([&] { return TryStep(cancelled); });
  failing_since_ =
      outcome.ok() ? std::nullopt : std::optional(failing_since_.value_or(absl::Now()));
  const std::lock_guard lock(trouble_mutex_);
  trouble_.reset();
  if (outcome.ok()) return outcome;
  const std::string last = watch_ ? ShortCommit(watch_->tried()) : "";
  trouble_ =
      fmt::format("The watcher of {} has been stuck since {}. {} Its error is: {}", name_,
                  Minute(absl::ToUnixMicros(*failing_since_)),
                  last.empty() ? "It has measured nothing." : "Its last commit is " + last + ".",
                  Shorten(Printable(Message(outcome)), 500));
  return outcome;
}

std::optional<std::string> Watcher::Trouble() const {
  const std::lock_guard lock(trouble_mutex_);
  return trouble_;
}

absl::Status Watcher::TryStep(const Cancelled& cancelled) {
  // One that has submitted nothing may be overtaken by a restore.
  if (!watch_ || watch_->jobs() == 0) {
    ASSIGN_OR_RETURN(watch_, jobs_.store().Get([&](Tables& tables) {
      return HistoryTables(tables).WatchOf(name_);
    }));
  }
  if (watch_->pending_job() != 0) {
    ASSIGN_OR_RETURN(const auto report, jobs_.Outcome(watch_->pending_job(), cancelled));
    if (!report) return absl::OkStatus();
    if (settings_.explains && report->state() == v1::SUCCEEDED) {
      const Explanations explanations{jobs_.dataset, jobs_.queue, jobs_.submitter};
      RETURN_IF_ERROR(explanations
                          .OfWorstCases(report->job(), fmt::format("watch why {}", report->job()),
                                        /*background=*/true, cancelled)
                          .status());
    }
    return TakeIn(*report, cancelled);
  }
  if (since_poll_ && since_poll_->Seconds() < settings_.poll_seconds) return last_poll_;
  ASSIGN_OR_RETURN(const bool is_idle, jobs_.queue.IsIdle(absl::Now()));
  if (!is_idle) return absl::OkStatus();
  since_poll_.emplace();
  return last_poll_ = SubmitNext(cancelled);
}

}  // namespace bench
