#include "agent/measure/compared_case.h"

#include <unistd.h>

#include "analysis/case_judge.h"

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

absl::Status ComparedCase::Prepare(std::mt19937_64& random) {
  if (std::exchange(is_prepared_, true)) return absl::OkStatus();
  RETURN_IF_ERROR(CheckResults());
  RecordTrials();
  tally_.StartAnew();
  const bool is_new = rule_.version() >= 2 && trials_.base().result() != v1::Trial::FAILED &&
                      !Works(trials_.base());
  if (!is_open_ || !Works(trials_.candidate()) || (!is_new && !IsIncomparable(listed_, rule_))) {
    is_open_ &= IsWorthTiming(trials_);
    return absl::OkStatus();
  }
  for (std::optional<v1::Pair> pair; is_open_ && !pair;) {
    ASSIGN_OR_RETURN(pair, is_new ? TryCandidateAlone() : TryPair(/*least_steps=*/1, random));
  }
  is_open_ = false;
  return absl::OkStatus();
}

absl::StatusOr<std::optional<v1::Pair>> ComparedCase::TryPair(int least_steps,
                                                              std::mt19937_64& random) {
  const Stopwatch took;
  ASSIGN_OR_RETURN(Observation seen,
                   MeasurePair(base_, candidate_, Work(least_steps), step_seconds_, random));
  return Conclude(std::move(seen), took);
}

absl::StatusOr<std::optional<v1::Pair>> ComparedCase::TryCandidateAlone() {
  const Stopwatch took;
  ASSIGN_OR_RETURN(Observation seen,
                   MeasureAlone(candidate_, Work(), job_.settings().iterations()));
  seen.pair.set_allocated_candidate(seen.pair.release_base());
  std::swap(seen.base, seen.candidate);
  return Conclude(std::move(seen), took);
}

std::optional<v1::Pair> ComparedCase::Conclude(Observation seen, const Stopwatch& took) {
  const bool is_whole = Count(seen, took) && Works(seen.base) && Works(seen.candidate);
  is_open_ &= seen.base.result() != v1::Trial::UNSUPPORTED &&
              seen.candidate.result() != v1::Trial::UNSUPPORTED;
  if (!is_whole || trials_.has_failures()) RecordTrials();
  if (!is_whole) return std::nullopt;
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

absl::Status ComparedCase::Check(bool with_candidate) {
  for (bool has_worked = false; is_open_ && !has_worked;) {
    const Stopwatch took;
    Observation seen;
    std::array<int64_t, 2> peaks{};
    if (Works(trials_.base())) {
      ASSIGN_OR_RETURN(peaks[0], CheckResult(base_, Work(), seen.base));
    }
    if (with_candidate && Works(trials_.candidate())) {
      ASSIGN_OR_RETURN(peaks[1], CheckResult(candidate_, Work(), seen.candidate));
      has_room_for_both_ = CanWorkAtOnce(job_.settings(), peaks[0] + peaks[1], took.Seconds());
    }
    has_worked = Count(seen, took);
  }
  return absl::OkStatus();
}

absl::Status ComparedCase::CheckResults() {
  RETURN_IF_ERROR(Check(/*with_candidate=*/true));
  for (int checks = 1;
       checks < kChecksToTrustBase && IsMismatch(trials_) && !IsIncomparable(listed_, rule_);
       ++checks)
    RETURN_IF_ERROR(Check(/*with_candidate=*/false));
  return absl::OkStatus();
}

void ComparedCase::RecordTrials() {
  job_.journal.Record([&](v1::Event& event) { *event.mutable_trials() = trials_; });
}

}  // namespace bench
