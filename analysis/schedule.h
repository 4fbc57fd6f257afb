// What to measure next.
#pragma once

#include <optional>
#include <random>
#include <vector>

#include "analysis/pace.h"
#include "analysis/rule.h"

namespace bench {

// For each turn, whether the base goes first. It does in half of them, chosen at random.
std::vector<bool> DrawTurnOrder(int turns, std::mt19937_64& random);

// Chooses each pair's case, until all are finished or the budget is spent (docs/verdicts.md). Every
// case gets its first pair, whatever the budget. In order of precedence:
// 1. A case that looks clearly worse goes on until it has a verdict, unless the others can soon
//    have their opening pairs, or it would starve them.
// 2. The cases that go first, and then all others, get their opening pairs, round by round.
// 3. The case that is cheapest to settle goes on. One that has a verdict on time waits until all
//    have one, since another measure can sit at the threshold and never settle.
class Schedule {
 public:
  // `to_settle` is false for a calibration, whose cases all stop at the first look that could
  // show a change.
  Schedule(Rule& rule, const std::vector<v1::Case>& cases, double budget_seconds, bool to_settle);

  void PutFirst(size_t index) { cases_[index].goes_first = true; }

  std::optional<size_t> Next() const;
  // What its next pair should have, as far as the budget has room. StepsPerPair may ask for more.
  int StepsFor(size_t index, double step_seconds) const;
  // With `stays_open`, the case goes on whatever its verdicts, until it has had all its pairs.
  void Record(size_t index, const v1::Pair& pair, double seconds, bool stays_open = false);
  // For a try that gave no pair.
  void Charge(double seconds) { budget_left_ -= seconds; }
  void Drop(size_t index) { cases_[index].open = false; }

  bool IsOpen(size_t index) const { return cases_[index].open; }
  int Pairs(size_t index) const { return cases_[index].series.pairs(); }
  const CaseSeries& Series(size_t index) const { return cases_[index].series; }
  size_t OpenCases() const;
  // Nothing before the first pair.
  std::optional<double> SecondsLeft() const;

 private:
  struct Entry {
    CaseSeries series;
    Pace pace;
    bool open = true;
    bool goes_first = false;
    double worsening = 0;  // The log ratio of its worst measure.
    bool time_is_settled = false;
    double seconds = 0;
    int expected_pairs = 0;
  };
  int ExpectedPairs(const CaseSeries& series) const;
  double Worsening(const CaseSeries& series) const;
  bool IsUrgent(const Entry& entry) const;
  // Whether it may need much of the budget that is left. A job's first regression is worth that.
  bool WouldStarveOthers(const Entry& entry) const;
  // Whether every case should show its noise before one that looks worse goes on, which then needs
  // fewer pairs (analysis/plain_change.h).
  bool OpensAllFirst() const;
  // The lowest is next.
  std::pair<int, double> Rank(const Entry& entry, bool opens_all_first) const;

  Rule& rule_;
  std::vector<Entry> cases_;
  double budget_left_;
  bool to_settle_;
  bool has_regression_ = false;
};

}  // namespace bench
