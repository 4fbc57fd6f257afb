// The pairs of one case, each reduced to one observation of each measure.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/measures.h"

namespace bench {

struct BothSides {
  std::vector<double> base;
  std::vector<double> candidate;
};

struct MeasureSeries {
  Measure measure;
  BothSides processes;  // The value of each process that has one.
  BothSides steps;      // Of each step, through all processes.
  // These are log ratios, one for each pair in which both sides have a value.
  std::vector<double> typical;  // For a timing, without its wildest steps.
  std::vector<double> total;    // Only for a timing: of the sums of all its steps.
  std::vector<double>
      errors;  // Only for a timing: of `typical`, by the spread of the pair's turns.
};

class CaseSeries {
 public:
  // The first must be time.
  explicit CaseSeries(const std::vector<Measure>& measures);

  // Timings must be positive, and as many for the candidate as for the base. If a side is
  // missing, the other's values are kept.
  void Add(const v1::Pair& pair);

  int pairs() const { return static_cast<int>(time().processes.base.size()); }
  const std::vector<MeasureSeries>& measures() const { return measures_; }
  const MeasureSeries& time() const { return measures_.front(); }
  // All metrics, also those that are no measure, without verdicts.
  std::vector<v1::Metric> CompareMetrics() const;

 private:
  std::vector<MeasureSeries> measures_;
  std::map<std::string, BothSides> metrics_;
};

// Sets `base` and `candidate`: the means of all steps for an estimate of the total, or else
// medians.
void SetValues(const MeasureSeries& series, v1::Estimate& estimate);

// Whether a counter rose in every pair, or fell, and chance is no likely cause.
bool MovedInEveryPair(const BothSides& values);

// A pair that has nothing but timings.
v1::Pair PairOfTimings(std::span<const double> base_ms, std::span<const double> candidate_ms);

}  // namespace bench
