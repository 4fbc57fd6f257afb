#include "agent/measure/compared_case.h"

#include <unistd.h>

#include "analysis/case_judge.h"
#include "analysis/schedule.h"

namespace bench {
namespace {

// A base that picks one of two results at random agrees with itself this often 1 time in 128.
constexpr int kChecksToTrustBase = 8;

bool Works(const v1::Trial& trial) { return trial.result() == v1::Trial::WORKED; }

// Neither side may run out of memory or time for the other's sake. Outside a sandbox they could
// also meet on a port or a file.
bool CanWorkAtOnce(const v1::Settings& settings, int64_t bytes, double seconds) {
  return !settings.no_sandbox() && bytes < sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4 &&
         seconds < settings.answer_timeout_seconds() / 4;
}

}  // namespace

absl::StatusOr<std::optional<v1::Pair>> ComparedCase::Try(int least_steps) {
  if (!is_checked_) {
    RETURN_IF_ERROR(TryCheck());
    return std::nullopt;
  }
  if (!IsNew() && !listed_.has_candidate_version()) return TryPair(least_steps);
  ASSIGN_OR_RETURN(const std::optional<v1::Pair> pair, IsNew() ? TryCandidateAlone() : TryPair(1));
  is_open_ &= !pair;
  return std::nullopt;
}

void ComparedCase::Resume(const Past& past) {
  trials_ = *past.trials;
  tally_.Resume(trials_.failures(), past.pairs);
  is_checked_ = past.pairs > 0;
  const bool has_base_failed = trials_.base().result() == v1::Trial::FAILED;
  is_open_ = IsMeasuredOnce() ? past.pairs == 0 && !has_base_failed : IsWorthTiming(trials_);
  // Too long by the processes' starts, until the next pair tells.
  if (past.seconds > 0) step_seconds_ = past.seconds / past.steps;
}

bool ComparedCase::IsMeasuredOnce() const {
  return Works(trials_.candidate()) && (IsNew() || versions_differ());
}

bool ComparedCase::IsNew() const {
  return trials_.base().result() != v1::Trial::FAILED && !Works(trials_.base());
}

absl::StatusOr<std::optional<v1::Pair>> ComparedCase::TryPair(int least_steps) {
  const Stopwatch took;
  const TurnPlan plan{.case_name = listed_.name(),
                      .warm_up_turns = job_.settings().warmup(),
                      .warms_up_at_once = has_room_for_both_,
                      .turns = least_steps,
                      .wanted_turns = [&](double seconds) {
                        return StepsPerPair(std::min(step_seconds_, seconds), /*is_long=*/false);
                      }};
  ASSIGN_OR_RETURN(const TakenTurns turns, TakeTurns({base_, candidate_}, plan));
  step_seconds_ = std::min(step_seconds_, turns.step_seconds);
  Observation seen{.base = turns.sides[0].process->trial(),
                   .candidate = turns.sides[1].process->trial()};
  *seen.pair.mutable_base() = turns.sides[0].Measured();
  *seen.pair.mutable_candidate() = turns.sides[1].Measured();
  return Conclude(std::move(seen), took);
}

absl::StatusOr<std::optional<v1::Pair>> ComparedCase::TryCandidateAlone() {
  const Stopwatch took;
  // Its values get no verdict, so they may not take more of the budget than a pair would.
  constexpr double kMostSeconds = 2;
  TurnPlan plan = PlanAlone(listed_.name(), job_.settings());
  const double most_turns = std::exchange(plan.turns, 1);
  plan.wanted_turns = [&](double seconds) {
    return static_cast<int>(std::min(most_turns, kMostSeconds / seconds));
  };
  ASSIGN_OR_RETURN(const TakenTurns turns, TakeTurns({candidate_}, plan));
  Observation seen{.candidate = turns.sides[0].process->trial()};
  *seen.pair.mutable_candidate() = turns.sides[0].Measured();
  return Conclude(std::move(seen), took);
}

std::optional<v1::Pair> ComparedCase::Conclude(Observation seen, const Stopwatch& took) {
  const bool is_whole = Count(seen, took) && Works(seen.base) && Works(seen.candidate);
  is_open_ &= seen.base.result() != v1::Trial::UNSUPPORTED &&
              seen.candidate.result() != v1::Trial::UNSUPPORTED;
  if (!is_whole || trials_.has_failures()) RecordTrials();
  if (!is_whole) return std::nullopt;
  seen.pair.set_case_name(listed_.name());
  if (listed_.lacks_memory()) {
    if (seen.pair.has_base()) seen.pair.mutable_base()->clear_peak_bytes();
    seen.pair.mutable_candidate()->clear_peak_bytes();
  }
  job_.journal.Record([&](v1::Event& event) { *event.mutable_pair() = seen.pair; });
  return std::move(seen.pair);
}

bool ComparedCase::Count(const Observation& seen, const Stopwatch& took) {
  const bool timed_out = took.Seconds() >= job_.settings().answer_timeout_seconds();
  const auto outcome = tally_.Take(seen.base, seen.candidate, timed_out, trials_);
  is_open_ = outcome != FailureTally::Outcome::kGiveUp;
  return outcome == FailureTally::Outcome::kWorked;
}

absl::StatusOr<int64_t> ComparedCase::CheckSide(const StartCase& side, v1::Trial& trial) const {
  const TurnPlan plan{
      .case_name = listed_.name(), .request = HarnessRequest::kCheck, .takes_lifetime_peak = true};
  ASSIGN_OR_RETURN(const TakenTurns turns, TakeTurns({side}, plan));
  const SideRun& run = turns.sides[0];
  trial = run.process->trial();
  for (const Answer& answer : run.steps) {
    if (answer.result_hash) trial.add_result_hashes(*answer.result_hash);
  }
  return run.peak_bytes;
}

absl::Status ComparedCase::TryCheck() {
  const Stopwatch took;
  Observation seen;
  std::array<int64_t, 2> peaks{};
  if (Works(trials_.base())) {
    ASSIGN_OR_RETURN(peaks[0], CheckSide(base_, seen.base));
  }
  // Later checks only ask whether the base agrees with itself.
  if (checks_ == 0 && Works(trials_.candidate())) {
    ASSIGN_OR_RETURN(peaks[1], CheckSide(candidate_, seen.candidate));
    has_room_for_both_ = CanWorkAtOnce(job_.settings(), peaks[0] + peaks[1], took.Seconds());
  }
  if (Count(seen, took)) ++checks_;
  const bool doubts_base =
      checks_ < kChecksToTrustBase && IsMismatch(trials_) && !listed_.has_candidate_version();
  if (is_open_ && (checks_ == 0 || doubts_base)) {
    // A mismatch is told only once it is sure.
    if (checks_ == 0) RecordTrials();
    return absl::OkStatus();
  }
  is_checked_ = true;
  RecordTrials();
  tally_.StartAnew();
  is_open_ &= IsMeasuredOnce() || IsWorthTiming(trials_);
  return absl::OkStatus();
}

void ComparedCase::RecordTrials() {
  job_.journal.Record([&](v1::Event& event) { *event.mutable_trials() = trials_; });
}

}  // namespace bench
