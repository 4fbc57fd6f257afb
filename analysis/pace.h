// How many timed steps each side takes in a pair (docs/statistics.md).
#pragma once

#include <vector>

#include "proto/events.pb.h"

namespace bench {

// With its warm-up, a long pair meets work that is slow at every tenth step.
inline constexpr int kFewestStepsOfLongPair = 10;

// Of any pair, if one step keeps a side busy for `step_seconds`. Starting the processes costs the
// same whatever the case, so short cases take more steps.
int FewestSteps(double step_seconds);
int StepsOfLongPair(double step_seconds);
// Over all pairs of a case, to meet a step that is slow one time in ten.
int StepsToMeetAStall(double step_seconds);

// Learns from a case's pairs whether more steps would settle it sooner than more pairs.
class Pace {
 public:
  // `seconds` is all that the pair took.
  void Add(const v1::Pair& pair, double seconds);
  // Those that soonest rule out a log ratio that is `distance` from the truth. Needs a pair.
  int BestSteps(double step_seconds, double distance) const;
  int steps() const;
  double SecondsOfPair(double step_seconds, int steps) const;

 private:
  struct Taken {
    int steps;
    double seconds;
    double log_ratio;
  };

  // Of starting, warming up and ending the two processes.
  double OverheadSeconds(double step_seconds) const;

  std::vector<Taken> pairs_;
  std::vector<double> jumps_;  // How far a turn's log ratio is from the one before it in its pair.
};

}  // namespace bench
