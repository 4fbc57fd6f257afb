#pragma once

#include <limits>

#include "agent/measure/case_results.h"
#include "agent/measure/turns.h"
#include "analysis/failure_tally.h"
#include "analysis/results.h"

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
        cases_(terms.cases),
        tally_(terms),
        results_(job, listed.name()) {}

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
  bool do_both_work() const;
  const v1::CaseTrials& trials() const { return trials_; }
  double step_seconds() const { return step_seconds_; }

  // Starts at most one process on each side. A case that can't be compared is measured once, and
  // closed. Gives a pair only if it is one to compare.
  absl::StatusOr<std::optional<v1::Pair>> Try(int least_steps, double seconds_left);
  void RecordTrials();

 private:
  enum class Kind {
    kNone,
    kCheckOfBase,
    kCandidateAlone,
    kPair,
    kInquiry,  // Untimed, to tell whether the results differ by chance.
  };
  // All that decides what the results mean. The journal is told when it changes.
  using Standing = std::tuple<Agreement, bool, bool>;

  Kind NextTry() const;
  TurnPlan PlanFor(Kind kind, int least_steps);
  bool WantsCheck(Kind kind, const TakenTurns& so_far) const;
  // Gives whether every side has worked.
  absl::StatusOr<bool> Tally(Kind kind, const TakenTurns& turns, bool timed_out);
  bool HasRoomForBoth(const TakenTurns& so_far);
  bool IsNew() const;
  // Whether it can't be compared, and is measured for its values alone.
  bool IsMeasuredOnce() const;

  const JobContext& job_;
  const StartCase& base_;
  const StartCase& candidate_;
  const v1::Case& listed_;
  v1::CaseTrials trials_;
  int cases_;
  FailureTally tally_;
  CaseResults results_;
  std::optional<Standing> told_;  // Once a try has worked.
  int steps_of_last_pair_ = 1;    // With its warm-up.
  bool is_over_ = false;
  std::optional<bool> has_room_for_both_;
  double step_seconds_ = std::numeric_limits<double>::infinity();
};

// Tells the journal, without the peaks of a case whose memory means nothing.
void RecordPair(const JobContext& job, const v1::Case& listed, v1::Pair& pair);

}  // namespace bench
