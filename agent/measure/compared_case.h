#pragma once

#include <limits>

#include "agent/measure/turns.h"
#include "analysis/failure_tally.h"

namespace bench {

// Takes the tries of one case of a comparison, and tells the journal what comes of them.
class ComparedCase {
 public:
  ComparedCase(const JobContext& job, const StartCase& base, const StartCase& candidate,
               const Rule::Terms& terms, const v1::Case& listed, v1::CaseTrials trials)
      : job_(job),
        base_(base),
        candidate_(candidate),
        listed_(listed),
        trials_(std::move(trials)),
        tally_(terms) {}

  // What the job that this one continues has made of the case.
  struct Past {
    const v1::CaseTrials* trials = nullptr;  // The latest.
    int pairs = 0;
    int steps = 0;  // These two are of all pairs.
    double seconds = 0;
  };
  void Resume(const Past& past);

  bool versions_differ() const { return listed_.has_candidate_version(); }
  bool is_open() const { return is_open_; }
  const v1::CaseTrials& trials() const { return trials_; }
  double step_seconds() const { return step_seconds_; }

  // Starts at most one process on each side, so that a budget can end after any try. The first
  // tries check the results. A case that can't be compared is then measured once, and closed. Gives
  // a pair only if it is one to compare.
  absl::StatusOr<std::optional<v1::Pair>> Try(int least_steps);
  void RecordTrials();

 private:
  // `pair` is whole only if both trials worked.
  struct Observation {
    v1::Pair pair;
    v1::Trial base;
    v1::Trial candidate;
  };

  absl::StatusOr<std::optional<v1::Pair>> TryPair(int least_steps);
  absl::StatusOr<std::optional<v1::Pair>> TryCandidateAlone();
  std::optional<v1::Pair> Conclude(Observation seen, const Stopwatch& took);
  // Gives whether the try worked.
  bool Count(const Observation& seen, const Stopwatch& took);
  // Does the work once in a process of its own, and gives its peak memory.
  absl::StatusOr<int64_t> CheckSide(const StartCase& side, v1::Trial& trial) const;
  absl::Status TryCheck();
  bool IsNew() const;
  // Whether it can't be compared, and is measured for its values alone.
  bool IsMeasuredOnce() const;

  const JobContext& job_;
  const StartCase& base_;
  const StartCase& candidate_;
  const v1::Case& listed_;
  v1::CaseTrials trials_;
  FailureTally tally_;
  int checks_ = 0;  // That have worked.
  bool is_checked_ = false;
  bool is_open_ = true;
  bool has_room_for_both_ = false;  // To work at once, by what their checks took.
  double step_seconds_ = std::numeric_limits<double>::infinity();
};

}  // namespace bench
