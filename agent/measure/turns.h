// The one loop that drives a harness. Checking, timing, sizing and sampling each give it a plan,
// and read what the sides did.
#pragma once

#include <limits>
#include <vector>

#include "agent/measure/harness_process.h"

namespace bench {

struct TakenTurns;

// In a turn, each side takes one step.
struct TurnPlan {
  std::string case_name;
  int warm_up_turns = 0;
  int turns = 1;  // After the warm-up.
  // May ask for more than that. It is asked after each turn, with `TakenTurns::step_seconds`.
  std::function<int(double step_seconds)> wanted_turns;
  // Whether a check, or another, should follow. They come last, so that what they need is no part
  // of the peak memory.
  std::function<bool(const TakenTurns&)> wants_check;
  // Or else peak memory is that of the turns after the warm-up.
  bool takes_lifetime_peak = false;
  // After so many seconds, no further turn begins.
  double seconds = std::numeric_limits<double>::infinity();
  // Whether the sides may do their untimed work at once, by what they have done so far.
  std::function<bool(const TakenTurns&)> has_room_for_both;
};

// Asks for one check, unless the last steps gave their results.
bool ChecksOnce(const TakenTurns& taken);

// For a side that is timed with no other to compare it with.
inline TurnPlan PlanAlone(const std::string& case_name, const v1::Settings& settings) {
  return {.case_name = case_name,
          .warm_up_turns = settings.warmup(),
          .turns = settings.iterations(),
          .takes_lifetime_peak = settings.warmup() == 0};
}

// What the process of one side did. After a failure, the earlier steps are kept.
struct SideRun {
  std::unique_ptr<HarnessProcess> process;  // It has ended, and keeps its folders.
  std::vector<Answer> warm_up;
  std::vector<Answer> steps;
  int64_t peak_bytes = 0;  // If it worked.

  v1::Process Measured() const;
};

struct TakenTurns {
  std::vector<SideRun> sides;  // In the order in which they were given.
  // The least that a step took in any turn, with its set-up.
  double step_seconds = std::numeric_limits<double>::infinity();
  double longest_turn_seconds = 0;
  int64_t most_bytes = 0;  // Of the sides together, as far as it is known.
  int checks = 0;
  double check_seconds = 0;  // Of the last.

  // Whether a side's last step has gone without a result.
  bool LacksResult() const;
};

// One or two sides each get a fresh process, which is stopped while the other does timed work.
absl::StatusOr<TakenTurns> TakeTurns(const std::vector<StartCase>& sides, const TurnPlan& plan);

}  // namespace bench
