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
  bool is_open() const { return NextTry() != Kind::kNone; }
  // Whether its results differ, and the base is still being asked if it agrees with itself.
  bool doubts_base() const;
  const v1::CaseTrials& trials() const { return trials_; }
  double step_seconds() const { return step_seconds_; }

  // Starts at most one process on each side. The first try that works also checks the results. A
  // case that can't be compared is measured once, and closed. Gives a pair only if it is one to
  // compare.
  absl::StatusOr<std::optional<v1::Pair>> Try(int least_steps, double seconds_left);
  void RecordTrials();

 private:
  enum class Kind { kNone, kCheckOfBase, kCandidateAlone, kPair };

  Kind NextTry() const;
  TurnPlan PlanFor(Kind kind, int least_steps);
  bool HasRoomForBoth(const TakenTurns& so_far);
  void RecordPair(v1::Pair& pair);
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
  bool is_over_ = false;
  std::optional<bool> has_room_for_both_;
  double step_seconds_ = std::numeric_limits<double>::infinity();
};

}  // namespace bench
