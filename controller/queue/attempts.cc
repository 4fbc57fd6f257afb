#include "controller/queue/attempts.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "controller/queue/event_check.h"
#include "proto/work.h"

namespace bench {
namespace {

constexpr size_t kMaxRemarkLength = 300;
constexpr size_t kMaxProblemLength = 3000;  // It may list several checks, each with its mend.

std::string OneShortLine(std::string text, size_t length = kMaxRemarkLength) {
  std::ranges::replace(text, '\n', ' ');
  return Shorten(PrintableLine(std::string_view(text).substr(0, 8 * length)), length);
}

// Returns whether the message's session now holds the name.
bool AdmitSession(Transition& step, const std::string& name, const v1::RunnerState& state) {
  Runner runner = step.board.runners[name];
  if (runner.session == state.session()) return true;
  if (!runner.session.empty() && runner.session != state.replaces_session()) return false;
  runner.session = state.session();
  step.SaveRunner(name, runner);
  step.effects.log_lines.push_back(fmt::format("runner {}: started", name));
  if (const Job* job = step.board.JobOf(name)) step.LoseAttempt(*job, "restarted");
  return true;
}

void NotePresence(Transition& step, const std::string& name, const v1::RunnerState& state) {
  Presence& presence = step.board.presence[name];
  const double skew = state.clock_skew_seconds();
  presence = {.heard = step.now,
              .problem = OneShortLine(state.problem(), kMaxProblemLength),
              .clock_skew_seconds = std::isfinite(skew) ? skew : 0,
              .job = state.attempt().job(),
              .level = std::clamp(state.level(), 1, kNewestLevel)};
  const v1::Progress& progress = state.progress();
  presence.progress.set_phase(OneShortLine(progress.phase()));
  presence.progress.set_detail(OneShortLine(progress.detail()));
  if (progress.seconds_left() > 0 && progress.seconds_left() < 1e9) {
    presence.progress.set_seconds_left(progress.seconds_left());
  }
}

// Counts the event towards the job's limits. Gives what is wrong with it, if anything.
std::string Charge(Job& job, const v1::Event& event) {
  (event.has_log() ? job.log_bytes : job.result_bytes) +=
      static_cast<int64_t>(event.ByteSizeLong());
  if (job.log_bytes > kMaxLogBytes)
    return fmt::format("sent over {} MiB of log", kMaxLogBytes >> 20);
  if (job.result_bytes > kMaxResultBytes) {
    return fmt::format("sent over {} MiB of results", kMaxResultBytes >> 20);
  }
  return IsWellFormed(event) ? "" : "sent a malformed event";
}

void TakeEvents(Transition& step, Job job, const v1::RunnerState& state) {
  step.board.lease_starts[job.id] = step.now;
  step.effects.changed_jobs.insert(job.id);
  std::vector<const v1::Event*> fresh;
  std::string fault;
  bool awaits_verdicts = false;
  for (const v1::Event& event : state.events()) {
    if (event.sequence() != job.last_sequence + 1) continue;
    awaits_verdicts =
        event.has_ending() && event.ending().cause() == v1::Ending::SUCCESS && !step.verdicts;
    if (awaits_verdicts) break;
    if (fault = Charge(job, event); !fault.empty()) break;
    fresh.push_back(&event);
    ++job.last_sequence;
    step.effects.totals.samples +=
        event.pair().base().samples_size() + event.pair().candidate().samples_size();
    if (event.has_ending()) break;
  }
  if (!fresh.empty()) step.tables.AddEvents(job, fresh);
  if (awaits_verdicts) step.effects.awaits_verdicts = job;
  if (!fault.empty()) {
    step.LoseAttempt(std::move(job), fault);
  } else if (!fresh.empty() && fresh.back()->has_ending()) {
    step.EndAttempt(std::move(job), fresh.back()->ending());
  } else if (!fresh.empty()) {
    step.Save(job);
  }
}

void StartNext(Transition& step, const std::string& name) {
  const Job* next = step.board.NextFor(name, step.board.presence[name].level);
  if (next == nullptr || step.board.runners[name].drained ||
      std::cmp_greater_equal(step.board.running_count(), step.policy.max_running_jobs)) {
    return;
  }
  Job job = *next;
  job.state = v1::RUNNING;
  ++job.attempt;
  job.runner = name;
  job.started = step.now;
  job.last_sequence = job.log_bytes = job.result_bytes = 0;
  step.Save(job);
  step.board.lease_starts[job.id] = step.now;
  step.effects.log_lines.push_back(
      fmt::format("job {} attempt {}: given to {}", job.id, job.attempt, name));
}

}  // namespace

v1::RunnerOrder Reconcile(Transition& step, const std::string& name, const v1::RunnerState& state) {
  v1::RunnerOrder order;
  order.set_clock_unix_micros(absl::ToUnixMicros(step.now));
  if (!AdmitSession(step, name, state)) {
    order.set_other_session(step.board.runners[name].session);
    return order;
  }
  NotePresence(step, name, state);

  const Job* job = step.board.JobOf(name);
  if (state.leaving()) {
    step.board.presence.erase(name);
    if (job != nullptr) step.LoseAttempt(*job, "was stopped");
  } else if (job == nullptr) {
    if (!state.has_attempt() && state.problem().empty()) StartNext(step, name);
  } else if (state.attempt().job() == job->id && state.attempt().number() == job->attempt) {
    TakeEvents(step, *job, state);
  }

  job = step.board.JobOf(name);
  if (job == nullptr) return order;
  // An idle runner renews no lease, so one that keeps dropping its job loses it in the end. Once
  // the attempt has events, starting it again would mix two measurements.
  try {
    if (!state.has_attempt() && job->last_sequence == 0)
      *order.mutable_spec() = step.tables.Spec(job->id);
  } catch (const DamagedRow& damage) {
    step.Fail(*job, damage.what());
    return order;
  }
  order.mutable_attempt()->set_job(job->id);
  order.mutable_attempt()->set_number(job->attempt);
  order.set_acknowledged(job->last_sequence);
  return order;
}

void ExpireLeases(Transition& step) {
  std::vector<Job> silent;
  for (const Job* job : step.board.Running()) {
    absl::Time& start = step.board.lease_starts.try_emplace(job->id, step.now).first->second;
    if (step.now - start >= step.policy.lease) silent.push_back(*job);
  }
  for (Job& job : silent) step.LoseAttempt(std::move(job), "went silent");
}

}  // namespace bench
