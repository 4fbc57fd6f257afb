#include "controller/queue/queue.h"

#include "base/log.h"
#include "controller/jobs/assemble_report.h"

namespace bench {
namespace {

constexpr int kMaxRunningJobs = 1;

absl::StatusOr<Job> Require(Tables& tables, int64_t id) {
  if (std::optional<Job> job = tables.FindJob(id)) return *std::move(job);
  return BadInput("there is no job {}. A comparison prints its job's number when it starts.", id);
}

void End(Tables& tables, Job& job, v1::JobState state, const v1::Ending& ending) {
  job.state = state;
  tables.UpdateJob(job);
  v1::Report report = AssembleReport(tables, job);
  *report.mutable_ending() = ending;
  tables.AddReport(report);
}

void EndAttempt(Tables& tables, Job& job, const v1::Ending& ending) {
  Log("job {} attempt {}: {} {}", job.id, job.attempt, v1::Ending::Cause_Name(ending.cause()),
      ending.message());
  if (ending.cause() == v1::Ending::INFRASTRUCTURE && job.attempt < Queue::kMaxAttempts) {
    job.state = v1::QUEUED;
    tables.UpdateJob(job);
  } else {
    End(tables, job, ending.cause() == v1::Ending::SUCCESS ? v1::SUCCEEDED : v1::FAILED, ending);
  }
}

void LoseAttempt(Tables& tables, Job& job, const char* why) {
  v1::Ending ending;
  ending.set_cause(v1::Ending::INFRASTRUCTURE);
  ending.set_message(fmt::format("the runner {} {}, in attempt {}.", job.runner, why, job.attempt));
  EndAttempt(tables, job, ending);
}

void TakeEvents(Tables& tables, Job& job, const v1::RunnerState& state, absl::Time now) {
  const int64_t stored = job.last_sequence;
  for (const v1::Event& event : state.events()) {
    if (event.sequence() != job.last_sequence + 1) continue;
    tables.AddEvent(job, event);
    ++job.last_sequence;
    if (event.has_ending()) {
      EndAttempt(tables, job, event.ending());
      return;
    }
  }
  // A bare heartbeat seldom costs a write.
  if (job.last_sequence == stored && job.lease_ends - now > Queue::kLease / 2) return;
  job.lease_ends = now + Queue::kLease;
  tables.UpdateJob(job);
}

std::optional<Job> StartNext(Tables& tables, const v1::RunnerState& state, absl::Time now) {
  std::vector<Job> waiting = tables.JobsIn(v1::QUEUED, 1);
  if (waiting.empty()) return std::nullopt;
  Job& job = waiting[0];
  job.state = v1::RUNNING;
  ++job.attempt;
  job.runner = state.runner();
  job.session = state.session();
  job.lease_ends = now + Queue::kLease;
  job.last_sequence = 0;
  tables.UpdateJob(job);
  return std::move(job);
}

// The job that the runner should be doing after this message.
std::optional<Job> Reconcile(Tables& tables, const v1::RunnerState& state, absl::Time now) {
  int running = 0;
  for (Job& job : tables.JobsIn(v1::RUNNING, kMaxRunningJobs)) {
    if (job.runner != state.runner()) {
      ++running;
    } else if (job.session != state.session()) {
      LoseAttempt(tables, job, "restarted");
    } else {
      if (state.attempt().job() == job.id && state.attempt().number() == job.attempt) {
        TakeEvents(tables, job, state, now);
      }
      if (job.state == v1::RUNNING) return std::move(job);
    }
  }
  if (state.has_attempt() || running >= kMaxRunningJobs) return std::nullopt;
  return StartNext(tables, state, now);
}

}  // namespace

absl::StatusOr<int64_t> Queue::Add(v1::JobSpec spec, absl::Time now) {
  Job job{.spec = std::move(spec), .submitted = now};
  RETURN_IF_ERROR(store_.Transact([&](Tables& tables) {
    tables.AddJob(job);
    return absl::OkStatus();
  }));
  AnnounceChange();
  return job.id;
}

absl::Status Queue::Cancel(int64_t id) {
  RETURN_IF_ERROR(store_.Transact([&](Tables& tables) {
    ASSIGN_OR_RETURN(Job job, Require(tables, id));
    if (!job.has_ended()) End(tables, job, v1::CANCELLED, {});
    return absl::OkStatus();
  }));
  AnnounceChange();
  return absl::OkStatus();
}

absl::StatusOr<v1::RunnerOrder> Queue::Synchronize(const v1::RunnerState& state, absl::Time now) {
  v1::RunnerOrder order;
  RETURN_IF_ERROR(store_.Transact([&](Tables& tables) {
    if (std::optional<Job> job = Reconcile(tables, state, now)) {
      order.mutable_attempt()->set_job(job->id);
      order.mutable_attempt()->set_number(job->attempt);
      order.set_acknowledged(job->last_sequence);
      if (!state.has_attempt()) *order.mutable_spec() = std::move(job->spec);
    }
    return absl::OkStatus();
  }));
  if (state.has_attempt()) {
    const std::lock_guard lock(mutex_);
    activities_[state.runner()] = {state.attempt().job(), state.progress()};
  }
  if (state.has_attempt() || order.has_attempt()) AnnounceChange();
  return order;
}

absl::Status Queue::ExpireLeases(absl::Time now) {
  bool expired = false;
  RETURN_IF_ERROR(store_.Transact([&](Tables& tables) {
    for (Job& job : tables.JobsIn(v1::RUNNING, kMaxRunningJobs)) {
      if (job.lease_ends > now) continue;
      LoseAttempt(tables, job, "went silent");
      expired = true;
    }
    return absl::OkStatus();
  }));
  if (expired) AnnounceChange();
  return absl::OkStatus();
}

absl::StatusOr<Job> Queue::Find(int64_t id) {
  Job job;
  RETURN_IF_ERROR(store_.Transact([&](Tables& tables) {
    ASSIGN_OR_RETURN(job, Require(tables, id));
    return absl::OkStatus();
  }));
  return job;
}

v1::Progress Queue::ProgressOf(const Job& job) {
  const std::lock_guard lock(mutex_);
  const auto found = activities_.find(job.runner);
  const bool heard = found != activities_.end() && found->second.job == job.id;
  return job.state == v1::RUNNING && heard ? found->second.progress : v1::Progress();
}

absl::StatusOr<v1::JobStatus> Queue::Status(int64_t id) {
  ASSIGN_OR_RETURN(const Job job, Find(id));
  v1::JobStatus status;
  status.set_state(job.state);
  *status.mutable_progress() = ProgressOf(job);
  return status;
}

absl::StatusOr<v1::Report> Queue::Report(const v1::ReportRequest& request) {
  v1::Report report;
  RETURN_IF_ERROR(store_.Transact([&](Tables& tables) {
    ASSIGN_OR_RETURN(Job job, Require(tables, request.job()));
    const double original = job.spec.settings().noise_threshold();
    if (job.state == v1::SUCCEEDED && request.has_noise_threshold() &&
        request.noise_threshold() != original) {
      job.spec.mutable_settings()->set_noise_threshold(request.noise_threshold());
      report = AssembleReport(tables, job);
      report.add_warnings(fmt::format(
          "These samples were taken for a threshold of {:g}%. A new comparison may settle more.",
          100 * original));
    } else if (std::optional<v1::Report> saved = tables.FindReport(job.id)) {
      report = *std::move(saved);
    } else {
      report = AssembleReport(tables, job);
      *report.mutable_progress() = ProgressOf(job);
    }
    return absl::OkStatus();
  }));
  return report;
}

absl::StatusOr<bool> Queue::IsEmpty() {
  bool empty = false;
  RETURN_IF_ERROR(store_.Transact([&](Tables& tables) {
    empty = tables.JobsIn(v1::RUNNING, 1).empty() && tables.JobsIn(v1::QUEUED, 1).empty();
    return absl::OkStatus();
  }));
  return empty;
}

uint64_t Queue::Changes() {
  const std::lock_guard lock(mutex_);
  return changes_;
}

void Queue::WaitForChange(uint64_t seen, absl::Duration limit) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, absl::ToChronoMilliseconds(limit), [&] { return changes_ != seen; });
}

void Queue::AnnounceChange() {
  const std::lock_guard lock(mutex_);
  ++changes_;
  changed_.notify_all();
}

}  // namespace bench
