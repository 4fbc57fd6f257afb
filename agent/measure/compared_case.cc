#include "agent/measure/compared_case.h"

#include <unistd.h>

#include "analysis/case_judge.h"
#include "analysis/pace.h"

namespace bench {
namespace {

// A base that picks one of two results at random agrees with itself this often 1 time in 128.
constexpr int kChecksToTrustBase = 8;

bool Works(const v1::Trial& trial) { return trial.result() == v1::Trial::WORKED; }

}  // namespace

bool ComparedCase::doubts_base() const {
  return !is_over_ && checks_ < kChecksToTrustBase && IsMismatch(trials_) && !versions_differ();
}

bool ComparedCase::IsMeasuredOnce() const {
  return Works(trials_.candidate()) && (IsNew() || versions_differ());
}

bool ComparedCase::IsNew() const {
  return trials_.base().result() != v1::Trial::FAILED && !Works(trials_.base());
}

ComparedCase::Kind ComparedCase::NextTry() const {
  if (is_over_) return Kind::kNone;
  if (IsMeasuredOnce()) return IsNew() ? Kind::kCandidateAlone : Kind::kPair;
  if (IsWorthTiming(trials_)) return Kind::kPair;
  // A case that the candidate lacks is lost only if the base supports it.
  const bool asks_base = doubts_base() || (Works(trials_.base()) && checks_ == 0);
  return asks_base ? Kind::kCheckOfBase : Kind::kNone;
}

void ComparedCase::Resume(const Past& past) {
  trials_ = *past.trials;
  tally_.Resume(trials_.failures(), past.pairs);
  checks_ = past.pairs > 0 ? 1 : 0;
  const bool has_base_failed = trials_.base().result() == v1::Trial::FAILED;
  is_over_ = IsMeasuredOnce() ? past.pairs > 0 || has_base_failed : !IsWorthTiming(trials_);
  // Too long by the processes' starts, until the next pair tells.
  if (past.seconds > 0) step_seconds_ = past.seconds / past.steps;
}

// Neither side may run out of memory or time for the other's sake. Outside a sandbox they could
// also meet on a port or a file.
bool ComparedCase::HasRoomForBoth(const TakenTurns& so_far) {
  const v1::Settings& settings = job_.settings();
  if (so_far.longest_turn_seconds > 0) {
    has_room_for_both_ = has_room_for_both_.value_or(!settings.no_sandbox()) &&
                         so_far.most_bytes < sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4 &&
                         so_far.longest_turn_seconds < settings.answer_timeout_seconds() / 4;
  }
  // A check may need far more than a step, and that may be why a try has failed.
  return has_room_for_both_.value_or(false) && (checks_ > 0 || !trials_.has_failures());
}

TurnPlan ComparedCase::PlanFor(Kind kind, int least_steps) {
  if (kind == Kind::kCheckOfBase)
    return {.case_name = listed_.name(), .turns = 0, .ends_with_check = true};
  if (kind == Kind::kCandidateAlone) {
    // Its values get no verdict, so they may not take more of the budget than a pair would.
    constexpr double kMostSeconds = 2;
    TurnPlan plan = PlanAlone(listed_.name(), job_.settings());
    plan.wanted_turns = [most = static_cast<double>(std::exchange(plan.turns, 1))](double seconds) {
      return static_cast<int>(std::min(most, kMostSeconds / seconds));
    };
    plan.ends_with_check = true;
    return plan;
  }
  return {.case_name = listed_.name(),
          .warm_up_turns = job_.settings().warmup(),
          .turns = least_steps,
          .wanted_turns =
              [this](double seconds) { return FewestSteps(std::min(step_seconds_, seconds)); },
          .ends_with_check = checks_ == 0,
          .has_room_for_both = std::bind_front(&ComparedCase::HasRoomForBoth, this)};
}

absl::StatusOr<std::optional<v1::Pair>> ComparedCase::Try(int least_steps, double seconds_left) {
  const Kind kind = NextTry();
  const bool has_base = kind != Kind::kCandidateAlone;
  const bool has_candidate = kind != Kind::kCheckOfBase;
  std::vector<StartCase> sides;
  if (has_base) sides.push_back(base_);
  if (has_candidate) sides.push_back(candidate_);
  TurnPlan plan = PlanFor(kind, least_steps);
  plan.seconds = seconds_left;
  const Stopwatch took;
  ASSIGN_OR_RETURN(const TakenTurns turns, TakeTurns(sides, plan));
  step_seconds_ = std::min(step_seconds_, turns.step_seconds);

  const v1::Trial base = has_base ? turns.sides.front().process->trial() : v1::Trial();
  const v1::Trial candidate = has_candidate ? turns.sides.back().process->trial() : v1::Trial();
  const bool is_cut_short = has_candidate && turns.sides.back().steps.empty();
  if (is_cut_short && Works(base) && Works(candidate)) return std::nullopt;
  const bool timed_out = took.Seconds() >= job_.settings().answer_timeout_seconds();
  const FailureTally::Outcome outcome = tally_.Take(base, candidate, timed_out, trials_);
  is_over_ = outcome == FailureTally::Outcome::kGiveUp;
  const bool has_worked = outcome == FailureTally::Outcome::kWorked;
  if (has_worked && plan.ends_with_check) ++checks_;
  const bool is_whole = has_worked && Works(base) && Works(candidate);
  // A mismatch is told only once it is sure.
  if (!doubts_base() && (plan.ends_with_check || !is_whole || trials_.has_failures()))
    RecordTrials();
  if (!is_whole || !has_candidate || !(IsMeasuredOnce() || IsWorthTiming(trials_)))
    return std::nullopt;

  v1::Pair pair;
  if (has_base) *pair.mutable_base() = turns.sides.front().Measured();
  *pair.mutable_candidate() = turns.sides.back().Measured();
  RecordPair(pair);
  is_over_ = IsMeasuredOnce();
  return is_over_ ? std::nullopt : std::optional(std::move(pair));
}

void ComparedCase::RecordPair(v1::Pair& pair) {
  pair.set_case_name(listed_.name());
  if (listed_.lacks_memory()) {
    if (pair.has_base()) pair.mutable_base()->clear_peak_bytes();
    pair.mutable_candidate()->clear_peak_bytes();
  }
  job_.journal.Record([&](v1::Event& event) { *event.mutable_pair() = pair; });
}

void ComparedCase::RecordTrials() {
  job_.journal.Record([&](v1::Event& event) { *event.mutable_trials() = trials_; });
}

}  // namespace bench
