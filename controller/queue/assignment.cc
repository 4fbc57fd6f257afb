#include "controller/queue/assignment.h"

namespace bench {
namespace {

// An idle agent calls once a second.
constexpr absl::Duration kSilenceOfIdleRunner = absl::Seconds(5);

// `first`, and as many of its like as the job has room for.
std::vector<std::string> CrewFor(Transition& step, const Job& job, const std::string& first) {
  const Presence& own = step.board.presence[first];
  std::vector<std::string> crew = {first};
  if (job.most_parts == 1) return crew;
  for (const auto& [name, presence] : step.board.presence) {
    if (std::ssize(crew) < job.most_parts && name != first &&
        presence.machine_type == own.machine_type && presence.problem.empty() &&
        step.now - presence.heard < kSilenceOfIdleRunner && !step.board.runners[name].drained &&
        step.board.JobOf(name) == nullptr) {
      crew.push_back(name);
    }
  }
  return crew;
}

void StartParts(Transition& step, Job job, const std::vector<std::string>& crew) {
  job.state = v1::RUNNING;
  for (const std::string& runner : crew) {
    const auto part = std::ranges::find(job.parts, v1::QUEUED, &Part::state);
    if (part == job.parts.end()) break;
    *part = {.state = v1::RUNNING,
             .tries = part->tries + 1,
             .attempt = job.attempts() + 1,
             .runner = runner,
             .started = step.now};
    step.board.lease_starts[runner] = step.now;
    step.effects.log_lines.push_back(
        fmt::format("job {} attempt {}: given to {}", job.id, part->attempt, runner));
  }
  step.effects.has_parts_for_idle_runners |= crew.size() > 1;
  step.Save(job);
}

}  // namespace

void AssignWork(Transition& step, const std::string& runner) {
  if (step.board.runners[runner].drained) return;
  const Presence& presence = step.board.presence[runner];
  for (const Job* job : step.board.Running()) {
    if (std::ranges::count(job->parts, v1::QUEUED, &Part::state) > 0 &&
        presence.machine_type == job->machine_type)
      return StartParts(step, *job, {runner});
  }

  const Job* next = step.board.NextFor(runner, presence);
  if (next == nullptr ||
      std::cmp_greater_equal(step.board.running_count(), step.policy.max_running_jobs))
    return;
  Job job = *next;
  const std::vector<std::string> crew = CrewFor(step, job, runner);
  if (job.parts.size() == 1 && crew.size() > 1) {
    job.parts.resize(crew.size());
    job.machine_type = presence.machine_type;
  }
  StartParts(step, std::move(job), crew);
}

}  // namespace bench
