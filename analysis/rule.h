// The verdict rule (docs/verdicts.md). It has versions: a job is measured and judged by one, and
// `verify` derives its verdicts again by the same. So a released version never changes.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>

#include "analysis/case_series.h"
#include "analysis/sequential_test.h"

namespace bench {

inline constexpr int kNewestRule = 2;

// The newest that both the job's submitter and this program know.
inline int RuleAskedBy(const v1::Settings& settings) {
  return std::clamp(settings.rule(), 1, kNewestRule);
}

// For one job, whose pairs it must be given in the order in which they were measured.
class Rule {
 public:
  struct Terms {
    double threshold;
    int max_pairs;
    int cases;                    // They share the report's allowance for false alarms.
    std::string awaited_measure;  // Empty for all.
  };

  static std::unique_ptr<Rule> Create(int version, const Terms& terms);
  static std::unique_ptr<Rule> Create(int version, const v1::Settings& settings, int cases) {
    return Create(version, {settings.noise_threshold(), settings.max_pairs(), cases,
                            settings.awaited_measure()});
  }
  virtual ~Rule() = default;

  virtual int version() const = 0;
  const Terms& terms() const { return terms_; }
  // As the SequentialTest of time has them.
  int NextLook(int pairs) const { return TimeTest().NextLook(pairs); }
  int FewestPairsForChange() const { return TimeTest().FewestPairsForChange(); }
  // A warning, if `max_pairs` is fewer.
  virtual std::optional<std::string> TooFewPairsAdvice() const = 0;

  // With the measures that this version judges.
  virtual CaseSeries NewSeries(const v1::Case& listed) const = 0;
  virtual void Add(const v1::Pair& pair, CaseSeries& series) = 0;
  // Whether the next pair should have enough steps to meet a rare slow one.
  virtual bool WantsLongPair(const CaseSeries& series) const = 0;

  // Whether the case need not wait for this measure.
  virtual bool AllowsStop(const MeasureSeries& series) const = 0;
  virtual bool IsFinished(const CaseSeries& series) const = 0;
  // For a case that has finished, or ran out of budget.
  virtual v1::Estimate Judge(const MeasureSeries& series, const CaseSeries& whole) const = 0;

 protected:
  explicit Rule(const Terms& terms) : terms_(terms) {}

 private:
  virtual const SequentialTest& TimeTest() const = 0;

  Terms terms_;
};

// For Rule::Create.
std::unique_ptr<Rule> CreateRule1(const Rule::Terms& terms);
std::unique_ptr<Rule> CreateRule2(const Rule::Terms& terms);

// Whether an estimate is inconclusive only for lack of pairs, and on the worse side.
bool LooksWorse(const Measure& measure, const v1::Estimate& estimate, double threshold);

}  // namespace bench
