// What to measure next, and when a case stops (docs/statistics.md). No verdict's validity depends
// on any of it.
#pragma once

#include <optional>
#include <vector>

#include "analysis/pace.h"
#include "analysis/rule_3.h"

namespace bench {

// What more pairs of a case would be for.
enum class Need { kNothing, kProofOfGain, kVerdict };
Need NeedOf(const Rule3& rule, size_t index, const v1::Settings& settings);

// Chooses the case of each try, until none needs one or the budget is spent. In this order:
// 1. The case that looks worst, if that is by much. It waits for the other cases' first pairs only
//    if those are quick, since one of them may be worse yet.
// 2. The cases that go first, and then all others, get their first pairs.
// 3. The case that is cheapest to settle, so that a short budget gives the most verdicts.
// 4. The cases that are cleared, and seem better.
class Schedule {
 public:
  // For all of the rule's cases. Those of a calibration all get the same number of pairs.
  Schedule(Rule3& rule, const v1::Settings& settings, bool is_calibration);

  void PutFirst(size_t index) { cases_[index].goes_first = true; }

  std::optional<size_t> Next() const;
  // What its next pair should have, as far as the budget has room. FewestSteps may ask for more.
  int StepsFor(size_t index, double step_seconds) const;
  // `failures` are those of all its tries so far. They can keep a case open whatever its verdicts.
  void Record(size_t index, const v1::Pair& pair, double seconds,
              const v1::Failures& failures = {});
  // For every try, whatever came of it. The pairs that a continued job takes over cost nothing.
  void Charge(double seconds) { budget_left_ -= seconds; }
  void Drop(size_t index) { cases_[index].need = Need::kNothing; }

  double budget_left() const { return budget_left_; }
  bool IsOpen(size_t index) const { return cases_[index].need != Need::kNothing; }
  int Pairs(size_t index) const { return rule_.Series(index).pairs(); }
  size_t OpenCases() const;
  // Nothing before the first pair.
  std::optional<double> SecondsLeft() const;

 private:
  struct Entry {
    Pace pace;
    Need need = Need::kVerdict;
    int pairs = 0;
    bool goes_first = false;
    bool has_had_long_pair = false;
    double worsening = 0;  // The log ratio of its worst measure that has no verdict yet.
    double seconds = 0;
    int expected_pairs = Rule3::kFewestPairs;
  };

  bool LooksMuchWorse(const Entry& entry) const;
  // About how far the truth is from the claim that its next pair is to refute, as a log ratio.
  double DistanceToSettle(const Entry& entry) const;
  // Whether the first pairs that are missing would soon be done.
  bool OpensAllFirst() const;
  // The lowest is next. `worst` is the largest `worsening` of the cases that look much worse.
  std::pair<int, double> Rank(const Entry& entry, bool opens_all_first, double worst) const;

  Rule3& rule_;
  v1::Settings settings_;
  bool is_calibration_;
  std::vector<Entry> cases_;
  double budget_left_;
  double worst_regression_ = 0;  // A log ratio.
};

}  // namespace bench
