#include "controller/queue/attempts.h"

#include <algorithm>
#include <cmath>

#include "analysis/rule.h"
#include "base/text.h"
#include "controller/queue/assignment.h"
#include "controller/queue/event_check.h"
#include "proto/work.h"

namespace bench {
namespace {

constexpr size_t kMaxRemarkLength = 300;
constexpr size_t kMaxProblemLength = 3000;  // It may list several checks, each with its mend.
constexpr int kMostCasesInProgress = 1'000'000;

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
  if (const Job* job = step.board.JobOf(name)) step.LoseAttempt(*job, name, "restarted");
  return true;
}

void NotePresence(Transition& step, const std::string& name, const v1::RunnerState& state) {
  const double skew = state.clock_skew_seconds();
  step.board.presence[name] = {.heard = step.now,
                               .problem = OneShortLine(state.problem(), kMaxProblemLength),
                               .clock_skew_seconds = std::isfinite(skew) ? skew : 0,
                               .machine_type = OneShortLine(state.machine_type())};
}

void NoteHeadway(const v1::RunnerState& state, Headway& headway) {
  const v1::Progress& told = state.progress();
  v1::Progress& progress = headway.progress;
  // A regression is told before its case is done, and then comes first.
  const bool has_new_first =
      !state.settled().empty() &&
      (headway.settled.empty() || headway.settled[0].name() != state.settled(0).name());
  if (told.cases_done() != progress.cases_done() || has_new_first) {
    headway.settled.clear();
    for (const v1::CaseReport& judged : state.settled()) {
      if (headway.settled.size() < kMostSettledCases && IsFitToShow(judged))
        headway.settled.push_back(judged);
    }
  }
  progress.Clear();
  progress.set_phase(OneShortLine(told.phase()));
  progress.set_detail(OneShortLine(told.detail()));
  progress.set_is_waiting(told.is_waiting());
  if (told.seconds_left() > 0 && told.seconds_left() < 1e9)
    progress.set_seconds_left(told.seconds_left());
  progress.set_cases(std::clamp(told.cases(), 0, kMostCasesInProgress));
  progress.set_cases_done(std::clamp(told.cases_done(), 0, progress.cases()));
}

// Counts the event towards the attempt's limits. Gives what is wrong with it, if anything.
std::string Charge(Part& part, const v1::Event& event) {
  (event.has_log() ? part.log_bytes : part.result_bytes) +=
      static_cast<int64_t>(event.ByteSizeLong());
  if (part.log_bytes > kMaxLogBytes)
    return fmt::format("sent over {} MiB of log", kMaxLogBytes >> 20);
  if (part.result_bytes > kMaxResultBytes) {
    return fmt::format("sent over {} MiB of results", kMaxResultBytes >> 20);
  }
  if (event.has_selection() && event.selection().rule() != kNewestRule)
    return fmt::format("did not measure by rule {}", kNewestRule);
  return IsWellFormed(event) ? "" : "sent a malformed event";
}

void TakeEvents(Transition& step, Job job, const std::string& name, const v1::RunnerState& state) {
  Part& part = job.parts[job.PartOn(name).value()];
  step.board.lease_starts[name] = step.now;
  NoteHeadway(state, step.board.headway[job.id][part.attempt]);
  step.effects.changed_jobs.insert(job.id);
  const bool is_last_part =
      std::ranges::count(job.parts, v1::SUCCEEDED, &Part::state) + 1 == std::ssize(job.parts);
  std::vector<const v1::Event*> fresh;
  std::string fault;
  bool awaits_verdicts = false;
  for (const v1::Event& event : state.events()) {
    if (event.sequence() != part.last_sequence + 1) continue;
    awaits_verdicts = event.has_ending() && event.ending().cause() == v1::Ending::SUCCESS &&
                      is_last_part && !step.verdicts;
    if (awaits_verdicts) break;
    if (fault = Charge(part, event); !fault.empty()) break;
    fresh.push_back(&event);
    ++part.last_sequence;
    step.effects.totals.samples +=
        event.pair().base().samples_size() + event.pair().candidate().samples_size();
    if (event.has_ending()) break;
  }
  if (!fresh.empty()) step.tables.AddEvents(job.id, part.attempt, fresh);
  if (awaits_verdicts) step.effects.awaits_verdicts = job;
  if (!fault.empty()) {
    step.LoseAttempt(std::move(job), name, fault);
  } else if (!fresh.empty() && fresh.back()->has_ending()) {
    step.EndAttempt(std::move(job), name, fresh.back()->ending());
  } else if (!fresh.empty()) {
    step.Save(job);
  }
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
    if (job != nullptr) step.LoseAttempt(*job, name, "was stopped");
  } else if (job == nullptr) {
    if (!state.has_attempt() && state.problem().empty()) AssignWork(step, name);
  } else if (state.attempt().job() == job->id &&
             state.attempt().number() == job->parts[job->PartOn(name).value()].attempt) {
    TakeEvents(step, *job, name, state);
  } else if (job->parts.size() > 1 && !state.problem().empty() &&
             job->parts[job->PartOn(name).value()].last_sequence == 0) {
    // It was given its part on the strength of an earlier message.
    step.LoseAttempt(*job, name, "fell ill before it began");
  }

  job = step.board.JobOf(name);
  if (job == nullptr) return order;
  const size_t number = job->PartOn(name).value();
  const Part& part = job->parts[number];
  // An idle runner renews no lease, so one that keeps dropping its job loses it in the end. Once
  // the attempt has events, starting it again would mix two measurements.
  try {
    if (!state.has_attempt() && part.last_sequence == 0)
      *order.mutable_spec() = step.tables.Spec(job->id);
  } catch (const DamagedRow& damage) {
    step.Fail(*job, damage.what());
    return order;
  }
  order.mutable_attempt()->set_job(job->id);
  order.mutable_attempt()->set_number(part.attempt);
  order.set_acknowledged(part.last_sequence);
  if (order.has_spec() && job->parts.size() > 1) {
    order.mutable_part()->set_number(static_cast<int>(number));
    order.mutable_part()->set_count(static_cast<int>(job->parts.size()));
  }
  return order;
}

void HandBackAttempts(Transition& step) {
  for (const auto& [name, unused] : step.board.runners) {
    const Job* running = step.board.JobOf(name);
    if (running == nullptr) continue;
    Job job = *running;
    --job.parts[job.PartOn(name).value()].tries;
    v1::Ending ending;
    ending.set_cause(v1::Ending::INFRASTRUCTURE);
    ending.set_message("the services were stopped.");
    step.EndAttempt(std::move(job), name, ending);
  }
}

void ExpireLeases(Transition& step) {
  std::vector<std::string> silent;
  for (const Job* job : step.board.Running()) {
    for (const Part& part : job->parts) {
      if (part.state != v1::RUNNING) continue;
      const auto start = step.board.lease_starts.try_emplace(part.runner, step.now).first;
      if (step.now - start->second >= step.policy.lease) silent.push_back(part.runner);
    }
  }
  // The loss of one may end the job of another.
  for (const std::string& name : silent) {
    if (const Job* job = step.board.JobOf(name)) step.LoseAttempt(*job, name, "went silent");
  }
}

}  // namespace bench
