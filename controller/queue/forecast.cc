#include "controller/queue/forecast.h"

#include <algorithm>

#include "base/text.h"
#include "base/utc.h"

namespace bench {
namespace {

using v1::RunnerStatus;

// Infinite if no job has succeeded yet.
absl::Duration UsualDuration(const Board& board, const Job& job) {
  for (const std::string& workload : {job.workload, std::string()}) {
    if (const auto found = board.durations.find(workload); found != board.durations.end()) {
      return found->second;
    }
  }
  return absl::InfiniteDuration();
}

// When each runner, and each of the fleet's slots for a job, is next free.
class Timetable {
 public:
  Timetable(const Board& board, const QueuePolicy& policy, absl::Time now) : board_(board) {
    for (const auto& [name, unused] : board.presence) {
      const RunnerStatus status = DescribeRunner(board, name, policy, now);
      if (status.state() == RunnerStatus::IDLE || status.state() == RunnerStatus::BUSY)
        runners_[name] = now;
    }
    for (const Job* job : board.Running()) {
      const absl::Duration phase_left =
          absl::Seconds(Describe(board, *job).progress().seconds_left());
      const absl::Time end =
          std::max(job->started() + UsualDuration(board, *job), now + phase_left);
      for (const Part& part : job->parts) {
        if (part.state == v1::RUNNING && runners_.contains(part.runner))
          runners_[part.runner] = end;
      }
      slots_.insert(end);
    }
    const size_t slots = std::min<size_t>(policy.max_running_jobs, slots_.size() + runners_.size());
    while (slots_.size() < slots) slots_.insert(now);
    while (slots_.size() > slots) slots_.erase(slots_.begin());
  }

  // Gives the start, or nothing if no runner would take the job.
  std::optional<absl::Time> Book(const Job& job, absl::Duration duration) {
    auto runner = runners_.end();
    for (auto other = runners_.begin(); other != runners_.end(); ++other) {
      const Presence& presence = board_.presence.at(other->first);
      const bool may = (job.wanted_runner.empty() || job.wanted_runner == other->first) &&
                       (job.parts.size() == 1 || presence.machine_type == job.machine_type);
      if (may && (runner == runners_.end() || other->second < runner->second)) runner = other;
    }
    if (runner == runners_.end()) return std::nullopt;
    // The slot that is free the latest before the runner is, which leaves earlier ones for others.
    auto slot = slots_.upper_bound(runner->second);
    if (slot != slots_.begin()) --slot;
    const absl::Time start = std::max(runner->second, *slot);
    slots_.erase(slot);
    slots_.insert(runner->second = start + duration);
    return start;
  }

 private:
  const Board& board_;
  std::map<std::string, absl::Time> runners_;
  std::multiset<absl::Time> slots_;
};

// Of the parts that have been heard from.
std::vector<std::pair<const Part*, const Headway*>> HeadwayOf(const Board& board, const Job& job) {
  std::vector<std::pair<const Part*, const Headway*>> all;
  const auto attempts = board.headway.find(job.id);
  for (const Part& part : job.parts) {
    if (attempts != board.headway.end() && part.state != v1::QUEUED &&
        attempts->second.contains(part.attempt))
      all.emplace_back(&part, &attempts->second.at(part.attempt));
  }
  return all;
}

// The part that is furthest from its end speaks for all.
v1::Progress ProgressOf(const Board& board, const Job& job) {
  const auto delay = [](const v1::Progress& progress) {
    return std::tuple(!progress.phase().empty() && !progress.is_waiting(), progress.seconds_left());
  };
  v1::Progress slowest;
  int done = 0;
  for (const auto& [part, headway] : HeadwayOf(board, job)) {
    done += headway->progress.cases_done();
    if (part->state == v1::RUNNING && delay(headway->progress) >= delay(slowest))
      slowest = headway->progress;
  }
  slowest.set_cases_done(std::min(done, slowest.cases()));
  if (job.parts.size() > 1 && slowest.cases() > 0)
    slowest.set_detail(fmt::format("{}/{} cases done", slowest.cases_done(), slowest.cases()));
  return slowest;
}

std::string Obstacle(const Board& board, const Job& job) {
  if (job.parts.size() > 1) {
    return fmt::format("it has begun on machines of the type {}, and none takes jobs just now",
                       Quote(job.machine_type));
  }
  for (const auto& [name, presence] : board.presence) {
    if (!job.wanted_runner.empty() && job.wanted_runner != name) continue;
    if (!presence.problem.empty())
      return fmt::format("the runner {} is unhealthy: {}", name, presence.problem);
  }
  return job.wanted_runner.empty()
             ? "no runner takes jobs just now"
             : fmt::format("the runner {} takes no jobs just now", job.wanted_runner);
}

}  // namespace

v1::JobStatus Describe(const Board& board, const Job& job) {
  v1::JobStatus status;
  status.set_job(job.id);
  status.set_state(job.state);
  status.set_project(job.project);
  status.set_base_ref(job.base_ref);
  status.set_candidate_ref(job.candidate_ref);
  status.set_owner(job.owner);
  status.set_bisection(job.bisection);
  if (job.attempts() > 0) status.set_started_at(UtcText(job.started()));
  if (job.ended > absl::UnixEpoch()) status.set_ended_at(UtcText(job.ended));
  status.set_background(job.background);
  status.set_submitted_at(UtcText(job.submitted));
  status.set_runner(job.state == v1::QUEUED ? job.wanted_runner : job.Lead().runner);
  status.set_attempt(std::ranges::max(job.parts, {}, &Part::tries).tries);
  status.set_runners(static_cast<int>(std::ranges::count(job.parts, v1::RUNNING, &Part::state)));
  if (job.state == v1::RUNNING) *status.mutable_progress() = ProgressOf(board, job);
  return status;
}

void AddSettledCases(const Board& board, const Job& job, v1::JobStatus& status) {
  for (const auto& [part, headway] : HeadwayOf(board, job))
    status.mutable_settled()->Add(headway->settled.begin(), headway->settled.end());
}

RunnerStatus DescribeRunner(const Board& board, const std::string& name, const QueuePolicy& policy,
                            absl::Time now) {
  RunnerStatus status;
  status.set_name(name);
  const Job* job = board.JobOf(name);
  if (job != nullptr) status.set_job(job->id);
  const auto found = board.presence.find(name);
  const bool is_online = found != board.presence.end() && now - found->second.heard < policy.lease;
  if (found != board.presence.end()) {
    status.set_last_seen(UtcText(found->second.heard));
    status.set_problem(found->second.problem);
    status.set_clock_skew_seconds(found->second.clock_skew_seconds);
  }
  if (const auto known = board.runners.find(name);
      known != board.runners.end() && known->second.drained) {
    status.set_state(job == nullptr ? RunnerStatus::DRAINED : RunnerStatus::DRAINING);
  } else if (is_online && job != nullptr) {
    status.set_state(RunnerStatus::BUSY);
  } else if (is_online) {
    status.set_state(status.problem().empty() ? RunnerStatus::IDLE : RunnerStatus::UNHEALTHY);
  }
  return status;
}

bool IsIdle(const Board& board, const QueuePolicy& policy, absl::Time now) {
  if (board.running_count() > 0) return false;
  bool has_idle_runner = false;
  for (const auto& [name, presence] : board.presence) {
    if (DescribeRunner(board, name, policy, now).state() != RunnerStatus::IDLE) continue;
    if (board.NextFor(name, presence) != nullptr) return false;
    has_idle_runner = true;
  }
  return has_idle_runner || board.waiting_count() == 0;
}

v1::QueueListing Forecast(const Board& board, const QueuePolicy& policy, absl::Time now,
                          size_t most_waiting) {
  v1::QueueListing listing;
  listing.set_waiting(static_cast<int>(board.waiting_count()));
  for (const Job* job : board.Running()) *listing.add_jobs() = Describe(board, *job);
  Timetable timetable(board, policy, now);
  int place = 0;
  for (const Job* job : board.FirstWaiting(most_waiting)) {
    v1::JobStatus& status = *listing.add_jobs() = Describe(board, *job);
    status.set_place(++place);
    const std::optional<absl::Time> start = timetable.Book(*job, UsualDuration(board, *job));
    if (!start) {
      status.set_obstacle(Obstacle(board, *job));
    } else if (*start != absl::InfiniteFuture()) {
      status.set_seconds_to_start(absl::ToDoubleSeconds(*start - now));
      status.set_expected_start(UtcText(*start));
    }
  }
  return listing;
}

}  // namespace bench
