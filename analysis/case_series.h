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

// One for each pair in which both sides have a value.
struct LogRatios {
  std::vector<double> values;
  int plain_after = 0;  // So many pairs, if they showed a plain change (analysis/plain_change.h).
};

struct MeasureSeries {
  Measure measure;
  BothSides processes;  // The value of each process that has one.
  BothSides steps;      // Of each step, through all processes.
  LogRatios typical;    // For a timing, without its wildest steps.
  LogRatios total;      // Only for a timing: of the sums of all its steps.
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
  std::vector<MeasureSeries>& measures() { return measures_; }
  const MeasureSeries& time() const { return measures_.front(); }
  // All metrics, also those that are no measure, without verdicts.
  std::vector<v1::Metric> CompareMetrics() const;

 private:
  std::vector<MeasureSeries> measures_;
  std::map<std::string, BothSides> metrics_;
};

// Whether a counter rose in every pair, or fell, and chance is no likely cause.
bool MovedInEveryPair(const BothSides& values);

// A pair that has nothing but timings.
v1::Pair PairOfTimings(std::span<const double> base_ms, std::span<const double> candidate_ms);

}  // namespace bench
