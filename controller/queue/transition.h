#pragma once

#include "controller/queue/board.h"
#include "controller/queue/policy.h"

namespace bench {

// Since the controller started.
struct Totals {
  std::map<v1::JobState, int64_t> ended;
  int64_t retries = 0;
  int64_t samples = 0;
};

// What is told to others once a transition has been committed.
struct Effects {
  Totals totals;
  std::set<int64_t> changed_jobs;
  bool may_start_work = false;
  bool has_parts_for_idle_runners = false;
  std::vector<std::string> log_lines;
  // A job that has stored all but its successful ending, which waits for its verdicts.
  std::optional<Job> awaits_verdicts;
};

// One step of the queue, within one transaction. Its methods change the tables and the board alike.
// They take jobs by value, since saving one invalidates the board's pointers.
struct Transition {
  void Save(const Job& job);
  void SaveRunner(const std::string& name, const Runner& runner);
  // Saves the report too: `verdicts` after a success, and otherwise an outline, which reads no
  // event.
  void End(Job job, v1::JobState state, const v1::Ending& ending);
  // For a fault of the controller's own, such as a damaged row.
  void Fail(Job job, const std::string& why);
  // Of the part that the runner has. Only a failure of the infrastructure has that tried again, and
  // any other ends the whole job.
  void EndAttempt(Job job, const std::string& runner, const v1::Ending& ending);
  // `why` reads on from the runner's name.
  void LoseAttempt(Job job, const std::string& runner, const std::string& why);

  Board& board;
  Tables& tables;
  const QueuePolicy& policy;
  absl::Time now;
  Effects& effects;

  // Of a job that awaited them. Deriving them takes long, so it is done outside any transition.
  const std::optional<v1::Report>& verdicts;
};

}  // namespace bench
