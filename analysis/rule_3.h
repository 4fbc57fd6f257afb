// Today's rule (docs/statistics.md). Its verdicts hold after any pair, so it knows nothing of when
// a case stops: schedule.h decides that.
#pragma once

#include <cmath>
#include <map>
#include <optional>

#include "analysis/allowance.h"
#include "analysis/evidence.h"
#include "analysis/rule.h"
#include "analysis/stalls.h"

namespace bench {

class Rule3 final : public Rule {
 public:
  // For any verdict, however plain the pairs are.
  static constexpr int kFewestPairs = 5;

  explicit Rule3(const Terms& terms) : Rule(terms) {}

  int version() const override { return 3; }
  size_t AddCase(const v1::Case& listed, int part) override {
    return AddCase(MeasuresOf(listed), part);
  }
  size_t AddCase(const std::vector<Measure>& measures, int part);
  void Add(size_t index, const v1::Pair& pair) override;
  v1::Estimate Judge(size_t index, size_t measure) const override;
  // Slow steps of one side that its typical ones don't show, and that need more steps to judge.
  std::optional<Stalls> StallsOf(const MeasureSeries& series) const;

 private:
  // One series of log ratios, signed so that more is worse.
  struct Test {
    Evidence evidence;
    size_t account;
  };
  struct Tests {
    Test typical;
    std::optional<Test> total;  // Only a timing has it.
  };
  struct Entry {
    int part;
    std::vector<Tests> measures;
  };
  // What is proved of a series, as far as its estimate agrees.
  struct Findings {
    bool is_worse = false;
    bool is_better = false;
    bool is_below_margin = false;
    bool is_below_threshold = false;
    bool is_above_threshold = false;
  };

  Findings Find(const Test& test, const Allowance& allowance) const;
  // Gives whether the case has a change that the allowance did not know.
  bool NoteChanges(const Entry& entry);
  v1::Verdict VerdictOn(const Test& test, const Findings& found) const;
  // As if more were worse.
  v1::Estimate Describe(const Test& test, const Findings& found, const Allowance& allowance) const;
  void Forecast(const Test& test, const Allowance& allowance, v1::Estimate& estimate) const;
  v1::Estimate Decide(const MeasureSeries& series, const Tests& tests,
                      const Allowance& allowance) const;

  double threshold_ = std::log1p(terms().threshold);
  double margin_ = std::log1p(terms().margin);
  std::vector<Entry> entries_;
  std::map<int, Allowance> allowances_;  // By part.
};

// Whether it lies beyond the threshold on that side, whatever its verdict.
bool Seems(v1::Verdict side, const Measure& measure, const v1::Estimate& estimate,
           double threshold);

}  // namespace bench
