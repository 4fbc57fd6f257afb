// What gets a verdict. The schedule, the rule, history and the reports know measures only through
// this file, so a new one takes an entry in ListedMeasures, and a source that reports its metric.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "proto/report.pb.h"

namespace bench {

struct Measure {
  enum class Kind {
    kTiming,   // Each step has a value, with the machine's noise in it.
    kPeak,     // A process has one value, the largest.
    kCounter,  // Each step has a value, which is often the same every time, and may be zero.
  };
  enum class Direction { kLessIsBetter, kMoreIsBetter };
  // As in "X is 5% slower" and "X looks 5% faster".
  struct Words {
    std::string title;
    std::string is;
    std::string are;
    std::string looks;
    std::string more;
    std::string less;
  };

  // Whether the case's report has it, and its estimate there, which is otherwise empty.
  bool IsIn(const v1::CaseReport& judged) const;
  v1::Estimate Of(const v1::CaseReport& judged) const;
  // The report must already list its metric, if it has one.
  void Record(const v1::Estimate& estimate, v1::CaseReport& judged) const;

  // The verdict on a sure rise, or fall.
  v1::Verdict VerdictOn(bool rise) const {
    return rise == (direction == Direction::kLessIsBetter) ? v1::WORSE : v1::BETTER;
  }

  std::string name;  // As history stores it, and as `bisect --measure` takes it.
  std::string unit;  // "ms" and "bytes" are shown in larger or smaller units too.
  Kind kind = Kind::kCounter;
  Direction direction = Direction::kLessIsBetter;
  // Its name among the metrics of a sample and of a report. Empty for time and memory, which have
  // fields of their own in both.
  std::string metric;
  Words words;
};

// Those that any case may have. The first two are time and memory.
std::span<const Measure> ListedMeasures();
inline const Measure& TimeMeasure() { return ListedMeasures()[0]; }
inline const Measure& MemoryMeasure() { return ListedMeasures()[1]; }

// A metric that a case declares as a cost.
Measure CostMeasure(const std::string& metric);
bool IsCost(const Measure& measure);
Measure MeasureNamed(const std::string& name);

// The listed ones, and then the case's costs.
std::vector<Measure> MeasuresOf(const v1::Case& listed);
// Those that the report has.
std::vector<Measure> MeasuresIn(const v1::CaseReport& judged);
// Whether any of those has that verdict.
bool HasVerdict(const v1::CaseReport& judged, v1::Verdict verdict);

}  // namespace bench
