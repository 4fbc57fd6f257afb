// Rule 1, frozen: it judges the jobs of older agents and clients, and verifies stored ones.
#include <fmt/core.h>

#include <cmath>

#include "analysis/robust.h"
#include "analysis/rule.h"

namespace bench {
namespace {

class Rule1 final : public Rule {
 public:
  explicit Rule1(const Terms& terms)
      : Rule(terms),
        time_(terms.threshold, terms.max_pairs, Allowance(1 - kMemoryShare, terms), kPlan),
        memory_(terms.threshold, terms.max_pairs, Allowance(kMemoryShare, terms), kPlan) {}

  int version() const override { return 1; }

  std::optional<std::string> TooFewPairsAdvice() const override {
    if (terms().max_pairs >= FewestPairsForChange()) return std::nullopt;
    return fmt::format(
        "No case could be worse or better in so few pairs. Use --max-pairs {} or more.",
        FewestPairsForChange());
  }

  CaseSeries NewSeries(const v1::Case& listed) const override {
    std::vector<Measure> measures = {TimeMeasure(), MemoryMeasure()};
    std::ranges::transform(listed.costs(), std::back_inserter(measures), CostMeasure);
    return CaseSeries(measures);
  }
  void Add(const v1::Pair& pair, CaseSeries& series) override { series.Add(pair); }
  bool WantsLongPair(const CaseSeries& /*series*/) const override { return false; }

  bool AllowsStop(const MeasureSeries& series) const override {
    return IsCost(series.measure) || TestOf(series.measure).AllowsStop(series.typical.values);
  }

  bool IsFinished(const CaseSeries& series) const override {
    const auto can_stop = [&](const MeasureSeries& one) {
      return one.typical.values.empty() || AllowsStop(one);
    };
    return series.pairs() >= terms().max_pairs ||
           (series.pairs() > 0 && std::ranges::all_of(series.measures(), can_stop));
  }

  v1::Estimate Judge(const MeasureSeries& series, const CaseSeries& whole) const override {
    v1::Estimate estimate;
    if (IsCost(series.measure)) {
      estimate.set_verdict(JudgeCost(series, whole.pairs()));
    } else {
      estimate = TestOf(series.measure).Judge(series.typical.values);
    }
    const auto& [base, candidate] = series.processes;
    if (!base.empty()) estimate.set_base(Median(base));
    if (!candidate.empty()) estimate.set_candidate(Median(candidate));
    return estimate;
  }

 private:
  static constexpr SequentialTest::Plan kPlan{.look_spacing = 1.25, .last_look_share = 0.4};
  static constexpr double kFalseAlarms = 0.01;
  static constexpr double kMemoryShare = 0.125;

  static double Allowance(double share, const Terms& terms) {
    const double each = kFalseAlarms / std::max(terms.cases, 1);
    // With few pairs, a small share would leave memory no verdict at all.
    if (SignedRankIntervals::FewestValues(each * kMemoryShare) > terms.max_pairs) return each / 2;
    return each * share;
  }

  static bool IsSteady(const std::vector<double>& steps) {
    return steps.size() >= 3 && std::ranges::max(steps) <= 1.01 * std::ranges::min(steps);
  }

  const SequentialTest& TimeTest() const override { return time_; }
  const SequentialTest& TestOf(const Measure& measure) const {
    return measure.kind == Measure::Kind::kTiming ? time_ : memory_;
  }

  v1::Verdict JudgeCost(const MeasureSeries& series, int pairs) const {
    const BothSides& values = series.processes;
    if (values.base.empty() || values.candidate.empty()) return v1::INCONCLUSIVE;
    const bool is_steady = IsSteady(series.steps.base) && IsSteady(series.steps.candidate);
    if (!is_steady && pairs < FewestPairsForChange()) return v1::INCONCLUSIVE;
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
