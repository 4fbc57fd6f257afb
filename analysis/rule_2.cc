// Rule 2 (docs/verdicts.md).
#include <fmt/core.h>

#include <cmath>
#include <map>

#include "analysis/plain_change.h"
#include "analysis/robust.h"
#include "analysis/rule.h"
#include "analysis/stalls.h"

namespace bench {
namespace {

constexpr SequentialTest::Plan kPlan{.look_spacing = 1.12, .last_look_share = 0.25};
// What plain changes leave of a report's 1%.
constexpr double kAllowance = 0.0055;
// The looks of a longer job share most of their pairs, so their errors overlap, and this much comes
// to about the above. verdict_quality_test.cc holds the whole to 1% where that is hardest.
constexpr double kAllowanceOverManyLooks = 0.01;
constexpr int kPairsForManyLooks = 26;
// The first pair after a plain change would have shown.
constexpr int kLongPair = PlainChanges::kFewestPairs;
// Before this, the noise is not known well enough to give up on a measure.
constexpr int kPairsToGiveUp = 13;

bool IsChange(const v1::Estimate& estimate) {
  return estimate.verdict() == v1::WORSE || estimate.verdict() == v1::BETTER;
}

// Until the last step of Judge, `worse` stands for a rise, whatever the measure's direction.
class Rule2 final : public Rule {
 public:
  explicit Rule2(const Terms& terms) : Rule(terms), plain_(terms.threshold, terms.cases) {}

  int version() const override { return 2; }

  std::optional<std::string> TooFewPairsAdvice() const override {
    if (terms().max_pairs >= FewestPairsForChange()) return std::nullopt;
    return fmt::format("{} could be worse or better in so few pairs. Use --max-pairs {} or more.",
                       terms().max_pairs < PlainChanges::kFewestPairs
                           ? "No case"
                           : "Only a case with a large and steady change",
                       FewestPairsForChange());
  }

  CaseSeries NewSeries(const v1::Case& listed) const override {
    return CaseSeries(MeasuresOf(listed));
  }

  void Add(const v1::Pair& pair, CaseSeries& series) override { plain_.Add(pair, series); }

  bool WantsLongPair(const CaseSeries& series) const override {
    return series.pairs() == kLongPair ||
           (series.pairs() > kLongPair && FindStalls(series.time(), terms().threshold));
  }

  bool AllowsStop(const MeasureSeries& series) const override {
    return Settled(series).has_value();
  }

  bool IsFinished(const CaseSeries& series) const override {
    if (series.pairs() >= terms().max_pairs) return true;
    const std::string& awaited = terms().awaited_measure;
    bool waits = series.pairs() == 0;
    for (const MeasureSeries& one : series.measures()) {
      if (one.typical.values.empty() || (!awaited.empty() && one.measure.name != awaited)) continue;
      const std::optional<v1::Verdict> verdict = Settled(one);
      if (verdict == v1::WORSE) return true;
      waits |= !verdict;
    }
    return !waits;
  }

  v1::Estimate Judge(const MeasureSeries& series, const CaseSeries& /*whole*/) const override {
    v1::Estimate estimate = Decide(series).estimate;
    const BothSides& values = estimate.of_total() ? series.steps : series.processes;
    const auto centre = [&](const std::vector<double>& side) {
      return estimate.of_total() ? Mean(side) : Median(side);
    };
    if (!values.base.empty()) estimate.set_base(centre(values.base));
    if (!values.candidate.empty()) estimate.set_candidate(centre(values.candidate));
    estimate.set_looks_worse(estimate.verdict() == v1::INCONCLUSIVE && LooksFarWorse(series));
    estimate.set_verdict(InItsDirection(estimate, series.measure));
    return estimate;
  }

 private:
  struct Decision {
    v1::Estimate estimate;
    bool allows_stop = false;
  };

  static v1::Verdict InItsDirection(const v1::Estimate& estimate, const Measure& measure) {
    return IsChange(estimate) ? measure.VerdictOn(estimate.verdict() == v1::WORSE)
                              : estimate.verdict();
  }

  const SequentialTest& TimeTest() const override { return TestOf(TimeMeasure().share); }

  const SequentialTest& TestOf(double share) const {
    if (const auto known = tests_.find(share); known != tests_.end()) return known->second;
    const auto& [threshold, max_pairs, cases, awaited] = terms();
    const double each = (max_pairs >= kPairsForManyLooks ? kAllowanceOverManyLooks : kAllowance) /
                        std::max(cases, 1);
    // With few pairs, small shares would allow no verdict at all, so time gives up half of its own.
    const double time = TimeMeasure().share;
    const bool is_short =
        SignedRankIntervals::FewestValues(each * MemoryMeasure().share) > max_pairs;
    const double evened = share == time ? 0.5 : 0.5 * share / (1 - time);
    return tests_
        .try_emplace(share, threshold, max_pairs, each * (is_short ? evened : share), kPlan)
        .first->second;
  }

  Decision Decide(const LogRatios& ratios, double share) const {
    const SequentialTest& test = TestOf(share);
    Decision decision{test.Judge(ratios.values), test.AllowsStop(ratios.values)};
    if (ratios.plain_after == 0) return decision;
    v1::Estimate& estimate = decision.estimate;
    const bool rise = ratios.values[0] > 0;
    // Later pairs, which another measure asked for, may take it back.
    if ((rise ? estimate.ratio() : 1 / estimate.ratio()) <= 1 + terms().threshold) return decision;
    if (!IsChange(estimate)) {
      const auto [low, high] =
          std::ranges::minmax(std::span(ratios.values).first(ratios.plain_after));
      estimate.set_verdict(rise ? v1::WORSE : v1::BETTER);
      estimate.set_low(std::min(std::exp(low), estimate.ratio()));
      estimate.set_high(std::max(std::exp(high), estimate.ratio()));
      estimate.set_confidence(1 - std::ldexp(2, -ratios.plain_after));
      estimate.clear_pairs_to_settle();
    }
    return {estimate, true};
  }

  Decision Decide(const MeasureSeries& series) const {
    Decision typical = Decide(series.typical, series.measure.share);
    const std::optional<Stalls> stalls = FindStalls(series, terms().threshold);
    if (!stalls) return typical;

    const v1::Verdict suspected = stalls->in_candidate ? v1::WORSE : v1::BETTER;
    const bool agrees = typical.estimate.verdict() == suspected;
    Decision total = Decide(series.total, kShareOfTotal);
    if (total.estimate.verdict() == suspected && (stalls->are_clear || !agrees)) {
      total.estimate.set_of_total(stalls->are_clear);
      total.allows_stop |= agrees && typical.allows_stop;
      return total;
    }
    if (agrees || (typical.estimate.verdict() != v1::SAME && !stalls->are_clear)) return typical;
    Decision open;
    open.estimate.set_ratio(Mean(series.steps.candidate) / Mean(series.steps.base));
    open.estimate.set_of_total(true);
    return open;
  }

  // The verdict, if no more pairs are needed for it. It is inconclusive if they would not help.
  std::optional<v1::Verdict> Settled(const MeasureSeries& series) const {
    const int pairs = static_cast<int>(series.typical.values.size());
    const bool is_plain = series.typical.plain_after + series.total.plain_after > 0;
    if (!is_plain && NextLook(pairs) != pairs) return std::nullopt;
    const auto [estimate, allows_stop] = Decide(series);
    if (allows_stop) return InItsDirection(estimate, series.measure);
    return IsHopeless(series, estimate) ? std::optional(v1::INCONCLUSIVE) : std::nullopt;
  }

  bool IsHopeless(const MeasureSeries& series, const v1::Estimate& estimate) const {
    const auto pairs = static_cast<double>(series.typical.values.size());
    const double most = terms().max_pairs;
    if (pairs < kPairsToGiveUp || estimate.verdict() != v1::INCONCLUSIVE || !estimate.has_noise())
      return false;
    if (series.measure.kind != Measure::Kind::kTiming)
      return !estimate.has_pairs_to_settle() || estimate.pairs_to_settle() > 1.5 * most;

    // A timing is noisy enough to move a long way yet. It is hopeless only if no final interval
    // would fit within the threshold, and 19 times in 20 the final estimate would show no change.
    const double noise = std::log1p(estimate.noise());
    const double final_error = noise / std::sqrt(most);
    const double may_move = 1.65 * noise * std::sqrt(1 / pairs - 1 / most);
    const double would_show = std::log1p(estimate.smallest_change()) - 1.3 * final_error;
    return 2 * pairs >= most && 1.5 * final_error > std::log1p(terms().threshold) &&
           std::abs(std::log(estimate.ratio())) + may_move < would_show &&
           !FindStalls(series, terms().threshold);
  }

  // All pairs are worse by a quarter, or three in four by half. Clear stalls count by their total.
  bool LooksFarWorse(const MeasureSeries& series) const {
    const double sign = series.measure.VerdictOn(/*rise=*/true) == v1::WORSE ? 1 : -1;
    const auto least = [&](double change) {
      return std::log1p(std::max(change, 2 * terms().threshold));
    };
    const auto share_beyond = [&](double change) {
      const auto& values = series.typical.values;
      const auto beyond =
          std::ranges::count_if(values, [&](double value) { return sign * value > least(change); });
      return static_cast<double>(beyond) / static_cast<double>(values.size());
    };
    if (series.typical.values.empty()) return false;
    if (share_beyond(0.25) == 1 || share_beyond(0.5) >= 0.75) return true;
    const std::optional<Stalls> stalls = FindStalls(series, terms().threshold);
    if (!stalls) return false;
    const auto is_far = [&](double total) { return sign * total > least(0.25); };
    return std::ranges::all_of(series.total.values, is_far) ||
           (stalls->are_clear &&
            is_far(std::log(Mean(series.steps.candidate) / Mean(series.steps.base))));
  }

  PlainChanges plain_;
  mutable std::map<double, SequentialTest> tests_;  // By share. They take a while to make.
};

}  // namespace

std::unique_ptr<Rule> CreateRule2(const Rule::Terms& terms) {
  return std::make_unique<Rule2>(terms);
}

}  // namespace bench
