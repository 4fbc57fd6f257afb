// The pairs of one case, each reduced to one observation.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "analysis/rule.h"
#include "proto/report.pb.h"

namespace bench {

class CaseSeries {
 public:
  // Timings must be positive, and as many for the candidate as for the base. Without a candidate,
  // only the base's values are kept.
  void Add(const v1::Pair& pair);
  void AddTimings(std::span<const double> base_ms, std::span<const double> candidate_ms);

  int pairs() const { return static_cast<int>(time_.base.size()); }
  v1::Estimate JudgeTime(const Rule& rule) const { return time_.Judge(rule, Quantity::kTime); }
  v1::Estimate JudgeMemory(const Rule& rule) const {
    return memory_.Judge(rule, Quantity::kMemory);
  }
  std::vector<v1::Metric> CompareMetrics() const;
  // For one of those, if less of it is better.
  v1::Verdict JudgeCost(const v1::Metric& metric, const Rule& rule) const;

  bool TimeAllowsStop(const Rule& rule) const {
    return rule.AllowsStop(time_.log_ratios, Quantity::kTime);
  }
  // Whether to stop: at a look where all that was measured has a verdict, or at the last look.
  bool IsFinished(const Rule& rule) const;

 private:
  struct Values {
    std::vector<double> base;
    std::vector<double> candidate;
  };
  struct Measure : Values {
    v1::Estimate Judge(const Rule& rule, Quantity quantity) const;
    std::vector<double> log_ratios;
  };

  Measure time_;
  Measure memory_;
  std::map<std::string, Values> metrics_;
  std::map<std::string, Values> metrics_of_steps_;
};

}  // namespace bench
