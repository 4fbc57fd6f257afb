#include "agent/measure/compared_case.h"

#include <unistd.h>

#include "analysis/pace.h"

namespace bench {
namespace {

// A side that is wrong 3 times in 10 gets through so many results 1 time in 200.
constexpr int kResultsOfProcess = 3;
constexpr int kProcessesWithSeveralResults = 5;
constexpr double kMostSecondsOfFurtherCheck = 0.15;

bool Works(const v1::Trial& trial) { return trial.result() == v1::Trial::WORKED; }

}  // namespace

bool ComparedCase::do_both_work() const {
  return Works(trials_.base()) && Works(trials_.candidate());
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
  // A case that the candidate lacks is lost only if the base supports it.
  if (!do_both_work()) return Works(trials_.base()) && !told_ ? Kind::kCheckOfBase : Kind::kNone;
  if (AgreementOf(trials_, cases_) == Agreement::kUnsure) return Kind::kInquiry;
  return IsMismatch(trials_, cases_) ? Kind::kNone : Kind::kPair;
}

void ComparedCase::Resume(const Past& past) {
  trials_ = *past.trials;
  tally_.Resume(trials_.failures(), past.pairs);
  if (past.pairs > 0) steps_of_last_pair_ = past.steps / past.pairs / 2 + 1;
  const bool has_base_failed = trials_.base().result() == v1::Trial::FAILED;
  is_over_ = IsMeasuredOnce() ? past.pairs > 0 || has_base_failed : !do_both_work();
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
  return has_room_for_both_.value_or(false) && (told_ || !trials_.has_failures());
}

bool ComparedCase::WantsCheck(Kind kind, const TakenTurns& so_far) const {
  const auto& hashes = trials_.base().result_hashes();
  if (told_ && hashes.empty() && trials_.candidate().result_hashes().empty()) return false;
  if (ChecksOnce(so_far)) return true;
  if (so_far.LacksResult() || so_far.sides[0].process->results().count >= kResultsOfProcess)
    return false;
  if (kind == Kind::kInquiry) return !IsSteady(trials_.base()) || !IsSteady(trials_.candidate());
  return hashes.size() < kProcessesWithSeveralResults &&
         so_far.step_seconds + so_far.check_seconds < kMostSecondsOfFurtherCheck;
}

TurnPlan ComparedCase::PlanFor(Kind kind, int least_steps) {
  if (kind == Kind::kCheckOfBase)
    return {.case_name = listed_.name(), .turns = 0, .wants_check = ChecksOnce};
  if (kind == Kind::kCandidateAlone) {
    // Its values get no verdict, so they may not take more of the budget than a pair would.
    constexpr double kMostSeconds = 2;
    TurnPlan plan = PlanAlone(listed_.name(), job_.settings());
    plan.wanted_turns = [most = static_cast<double>(std::exchange(plan.turns, 1))](double seconds) {
      return static_cast<int>(std::min(most, kMostSeconds / seconds));
    };
    plan.wants_check = ChecksOnce;
    return plan;
  }
  TurnPlan plan{.case_name = listed_.name(),
                .wants_check = std::bind_front(&ComparedCase::WantsCheck, this, kind),
                .has_room_for_both = std::bind_front(&ComparedCase::HasRoomForBoth, this)};
  if (kind == Kind::kInquiry) {
    // A result may go wrong only after so many steps.
    plan.warm_up_turns = steps_of_last_pair_;
    plan.turns = 0;
  } else {
    plan.warm_up_turns = job_.settings().warmup();
    plan.turns = least_steps;
    plan.wanted_turns = [this](double seconds) {
      return FewestSteps(std::min(step_seconds_, seconds));
    };
  }
  return plan;
}

absl::StatusOr<bool> ComparedCase::Tally(Kind kind, const TakenTurns& turns, bool timed_out) {
  v1::Trial base;
  v1::Trial candidate;
  if (kind != Kind::kCandidateAlone) {
    ASSIGN_OR_RETURN(base, results_.TrialOf(*turns.sides.front().process, /*of_candidate=*/false));
  }
  if (kind != Kind::kCheckOfBase) {
    ASSIGN_OR_RETURN(candidate,
                     results_.TrialOf(*turns.sides.back().process, /*of_candidate=*/true));
  }
  const FailureTally::Outcome outcome = tally_.Take(base, candidate, timed_out, trials_);
  is_over_ = outcome == FailureTally::Outcome::kGiveUp;
  if (outcome != FailureTally::Outcome::kWorked) {
    RecordTrials();
    return false;
  }
  const Standing standing(AgreementOf(trials_, cases_), IsWrong(trials_, trials_.base()),
                          IsWrong(trials_, trials_.candidate()));
  const bool is_whole = Works(base) && Works(candidate);
  if (std::exchange(told_, standing) != standing || kind == Kind::kInquiry || !is_whole ||
      trials_.has_failures()) {
    RETURN_IF_ERROR(results_.AddDifferences(trials_));
    RecordTrials();
  }
  return is_whole;
}

absl::StatusOr<std::optional<v1::Pair>> ComparedCase::Try(int least_steps, double seconds_left) {
  const Kind kind = NextTry();
  std::vector<StartCase> sides;
  if (kind != Kind::kCandidateAlone) sides.push_back(base_);
  if (kind != Kind::kCheckOfBase) sides.push_back(candidate_);
  TurnPlan plan = PlanFor(kind, least_steps);
  plan.seconds = seconds_left;
  const Stopwatch took;
  ASSIGN_OR_RETURN(const TakenTurns turns, TakeTurns(sides, plan));
  step_seconds_ = std::min(step_seconds_, turns.step_seconds);

  const SideRun& last = turns.sides.back();
  const bool is_timed = plan.turns > 0;
  const bool is_cut_short =
      is_timed && last.steps.empty() && last.process->works() && turns.sides[0].process->works();
  if (is_cut_short) return std::nullopt;
  ASSIGN_OR_RETURN(const bool is_whole,
                   Tally(kind, turns, took.Seconds() >= job_.settings().answer_timeout_seconds()));
  if (!is_whole || !is_timed) return std::nullopt;
  steps_of_last_pair_ = static_cast<int>(last.warm_up.size() + last.steps.size());
  if (!IsMeasuredOnce() && NextTry() != Kind::kPair) return std::nullopt;

  v1::Pair pair;
  if (kind == Kind::kPair) *pair.mutable_base() = turns.sides.front().Measured();
  *pair.mutable_candidate() = last.Measured();
  RecordPair(job_, listed_, pair);
  is_over_ = IsMeasuredOnce();
  return is_over_ ? std::nullopt : std::optional(std::move(pair));
}

void RecordPair(const JobContext& job, const v1::Case& listed, v1::Pair& pair) {
  pair.set_case_name(listed.name());
  if (listed.lacks_memory() && pair.has_base()) pair.mutable_base()->clear_peak_bytes();
  if (listed.lacks_memory() && pair.has_candidate()) pair.mutable_candidate()->clear_peak_bytes();
  job.journal.Record([&](v1::Event& event) { *event.mutable_pair() = pair; });
}

void ComparedCase::RecordTrials() {
  job_.journal.Record([&](v1::Event& event) { *event.mutable_trials() = trials_; });
}

}  // namespace bench
