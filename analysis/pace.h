// How many timed steps each side takes in a pair (docs/statistics.md).
#pragma once

#include <vector>

#include "proto/events.pb.h"

namespace bench {

inline constexpr int kFewestStepsOfLongPair = 15;

// The fewest, if one step keeps a side busy for `step_seconds`. Starting the processes costs the
// same whatever the case, so short cases take more steps. A long pair has enough for a step that is
// slow one time in ten.
int StepsPerPair(double step_seconds, bool is_long);

// Learns from a case's pairs whether more steps would settle it sooner than more pairs. Nothing
// here changes if a pair's sides are swapped, so it can't bias a verdict on equal builds.
class Pace {
 public:
  // `seconds` is all that the pair took.
  void Add(const v1::Pair& pair, double seconds);
  // Those that give the most precision for the time. Needs a pair.
  int BestSteps(double step_seconds) const;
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
