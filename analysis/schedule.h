// What to measure next.
#pragma once

#include <optional>
#include <random>
#include <vector>

#include "analysis/rule.h"

namespace bench {

// How many timed steps each side takes in a pair, if one step keeps it busy for `step_seconds`.
// Starting the processes costs the same whatever the case, so short cases take more steps.
// A long pair has enough for a step that is slow one time in ten.
int StepsPerPair(double step_seconds, bool is_long);

// For each turn, whether the base goes first. It does in half of them, chosen at random.
std::vector<bool> DrawTurnOrder(int turns, std::mt19937_64& random);

// Gives the cases one pair each, round by round, until each is finished or the budget is spent.
// Every case gets its first pair, whatever the budget. One that has a verdict on time
// waits until all have one, since another measure can sit at the threshold and never settle. If
// the budget can't bring every case to a verdict, one that looks worse is brought there first.
class Schedule {
 public:
  // `to_settle` is false for a calibration, whose cases all stop at the first look that could
  // show a change.
  Schedule(Rule& rule, const std::vector<v1::Case>& cases, double budget_seconds, bool to_settle);

  std::optional<size_t> Next();
  // Whether its next pair should be a long one, and the budget has room for that.
  bool WantsLongPair(size_t index, double step_seconds) const;
  // With `stays_open`, the case goes on whatever its verdicts, until it has had all its pairs.
  void Record(size_t index, const v1::Pair& pair, double seconds, bool stays_open = false);
  // For a try that gave no pair.
  void Charge(double seconds) { budget_left_ -= seconds; }
  void Drop(size_t index) { cases_[index].open = false; }

  int Pairs(size_t index) const { return cases_[index].series.pairs(); }
  size_t OpenCases() const;
  // Nothing before the first pair.
  std::optional<double> SecondsLeft() const;

 private:
  struct Entry {
    CaseSeries series;
    bool open = true;
    bool time_is_settled = false;
    double seconds = 0;
    int expected_pairs = 0;
  };
  int ExpectedPairs(const CaseSeries& series) const;
  bool IsUrgent(const Entry& entry) const;

  Rule& rule_;
  std::vector<Entry> cases_;
  double budget_left_;
  bool to_settle_;
  size_t next_ = 0;
  std::optional<size_t> urgent_;
};

}  // namespace bench
