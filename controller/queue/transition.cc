#include "controller/queue/transition.h"

#include "base/text.h"
#include "controller/store/archive_tables.h"
#include "controller/store/result_keys.h"

namespace bench {
namespace {

// The latest job counts for a third, so one cold build does not spoil the estimate for long.
void NoteDuration(Transition& step, const std::string& workload, absl::Duration taken) {
  absl::Duration& usual = step.board.durations.try_emplace(workload, taken).first->second;
  usual += (taken - usual) / 3;
  step.tables.PutDuration(workload, usual);
}

}  // namespace

void Transition::Save(const Job& job) {
  tables.UpdateJob(job);
  board.Put(job);
  effects.changed_jobs.insert(job.id);
  if (job.state != v1::RUNNING) effects.may_start_work = true;
}

void Transition::SaveRunner(const std::string& name, const Runner& runner) {
  tables.PutRunner(name, runner);
  board.runners[name] = runner;
}

void Transition::End(Job job, v1::JobState state, const v1::Ending& ending) {
  job.state = state;
  job.ended = now;
  for (Part& part : job.parts) {
    if (part.state == v1::RUNNING) part.state = v1::CANCELLED;
  }
  Save(job);
  v1::Report report = state == v1::SUCCEEDED ? verdicts.value() : tables.Outline(job);
  *report.mutable_ending() = ending;
  tables.AddReport(report);
  const auto results = std::ssize(ResultsOf(report));
  ArchiveTables(tables).AddHot({job.id, job.submitted, now, results});
  if (results > 0 || report.spec().is_unaffected()) ArchiveTables(tables).AddMethod(report);
  if (state == v1::SUCCEEDED && job.attempts() > 0 && now > job.started()) {
    NoteDuration(*this, job.workload, now - job.started());
    NoteDuration(*this, "", now - job.started());
  }
  ++effects.totals.ended[state];
  effects.log_lines.push_back(fmt::format("job {} attempt {}: {} {}", job.id, job.attempts(),
                                          v1::JobState_Name(state),
                                          Shorten(ending.message(), 300)));
}

void Transition::Fail(Job job, const std::string& why) {
  v1::Ending ending;
  ending.set_cause(v1::Ending::INFRASTRUCTURE);
  ending.set_message(Printable(why));
  End(std::move(job), v1::FAILED, ending);
}

void Transition::EndAttempt(Job job, const std::string& runner, const v1::Ending& ending) {
  Part& part = job.parts[job.PartOn(runner).value()];
  const auto count = [&](v1::JobState state) {
    return std::ranges::count(job.parts, state, &Part::state);
  };
  if (ending.cause() == v1::Ending::SUCCESS) {
    part.state = v1::SUCCEEDED;
    if (count(v1::SUCCEEDED) == std::ssize(job.parts))
      return End(std::move(job), v1::SUCCEEDED, ending);
  } else if (ending.cause() != v1::Ending::INFRASTRUCTURE || part.tries >= policy.max_attempts) {
    part.state = v1::FAILED;
    return End(std::move(job), v1::FAILED, ending);
  } else {
    v1::Event note;
    note.set_sequence(part.last_sequence + 1);
    note.set_log(fmt::format("[attempt {} failed: {}]\n[attempt {}]\n", part.attempt,
                             Shorten(PrintableLine(ending.message()), 300), part.attempt + 1));
    tables.AddEvents(job.id, part.attempt, {&note});
    part.state = v1::QUEUED;
    ++effects.totals.retries;
    effects.log_lines.push_back(fmt::format("job {} attempt {}: queued again, because {}", job.id,
                                            part.attempt, Shorten(ending.message(), 300)));
  }
  job.state = count(v1::RUNNING) > 0 ? v1::RUNNING : v1::QUEUED;
  effects.has_parts_for_idle_runners |= job.state == v1::RUNNING && count(v1::QUEUED) > 0;
  Save(job);
}

void Transition::LoseAttempt(Job job, const std::string& runner, const std::string& why) {
  v1::Ending ending;
  ending.set_cause(v1::Ending::INFRASTRUCTURE);
  ending.set_message(fmt::format("the runner {} {}, in attempt {} of {}.", runner, why,
                                 job.parts[job.PartOn(runner).value()].tries, policy.max_attempts));
  EndAttempt(std::move(job), runner, ending);
}

}  // namespace bench
