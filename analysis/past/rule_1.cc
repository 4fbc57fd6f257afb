// Signed ranks for time and memory, and a plain comparison of medians for costs.
#include <algorithm>
#include <cmath>

#include "analysis/past/rules.h"
#include "analysis/past/sequential_test.h"
#include "analysis/robust.h"

namespace bench {
namespace {

class Rule1 final : public Rule {
 public:
  explicit Rule1(const Terms& terms)
      : Rule(terms),
        time_(terms.threshold, terms.max_pairs, ErrorOf(1 - kMemoryShare, terms), kPlan),
        memory_(terms.threshold, terms.max_pairs, ErrorOf(kMemoryShare, terms), kPlan) {}

  int version() const override { return 1; }

  size_t AddCase(const v1::Case& listed, int /*part*/) override {
    std::vector<Measure> measures = {TimeMeasure(), MemoryMeasure()};
    std::ranges::transform(listed.costs(), std::back_inserter(measures), CostMeasure);
    return AddSeries(measures);
  }
  void Add(size_t index, const v1::Pair& pair) override { MutableSeries(index).Add(pair); }

  v1::Estimate Judge(size_t index, size_t measure) const override {
    const MeasureSeries& series = Series(index).measures()[measure];
    v1::Estimate estimate;
    if (IsCost(series.measure)) {
      estimate.set_verdict(JudgeCost(series, Series(index).pairs()));
    } else {
      estimate = TestOf(series.measure).Judge(series.typical);
    }
    SetValues(series, estimate);
    return estimate;
  }

 private:
  static constexpr SequentialTest::Plan kPlan{.look_spacing = 1.25, .last_look_share = 0.4};
  static constexpr double kFalseAlarms = 0.01;
  static constexpr double kMemoryShare = 0.125;

  static double ErrorOf(double share, const Terms& terms) {
    const double each = kFalseAlarms / std::max(terms.cases, 1);
    // With few pairs, a small share would leave memory no verdict at all.
    if (SignedRankIntervals::FewestValues(each * kMemoryShare) > terms.max_pairs) return each / 2;
    return each * share;
  }

  static bool IsSteady(const std::vector<double>& steps) {
    return steps.size() >= 3 && std::ranges::max(steps) <= 1.01 * std::ranges::min(steps);
  }

  const SequentialTest& TestOf(const Measure& measure) const {
    return measure.kind == Measure::Kind::kTiming ? time_ : memory_;
  }

  v1::Verdict JudgeCost(const MeasureSeries& series, int pairs) const {
    const BothSides& values = series.processes;
    if (values.base.empty() || values.candidate.empty()) return v1::INCONCLUSIVE;
    const bool is_steady = IsSteady(series.steps.base) && IsSteady(series.steps.candidate);
    if (!is_steady && pairs < time_.FewestPairsForChange()) return v1::INCONCLUSIVE;
    const double base = Median(values.base);
    const double candidate = Median(values.candidate);
    const double threshold = std::expm1(std::log1p(terms().threshold));  // To the bit.
    if (std::max(base, candidate) <= std::min(base, candidate) * (1 + threshold)) return v1::SAME;
    const bool has_moved = !series.measure.metric.ends_with("_ms") &&
                           std::ssize(values.base) == pairs && MovedInEveryPair(values);
    if (!is_steady && !has_moved) return v1::INCONCLUSIVE;
    return candidate > base ? v1::WORSE : v1::BETTER;
  }

  SequentialTest time_;
  SequentialTest memory_;
};

}  // namespace

std::unique_ptr<Rule> CreateRule1(const Rule::Terms& terms) {
  return std::make_unique<Rule1>(terms);
}

}  // namespace bench
