// Signed ranks for all measures, with a short cut for plain changes, and totals for rare stalls.
#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/past/plain_change.h"
#include "analysis/past/rules.h"
#include "analysis/past/sequential_test.h"
#include "analysis/robust.h"
#include "analysis/stalls.h"

namespace bench {
namespace {

constexpr SequentialTest::Plan kPlan{.look_spacing = 1.12, .last_look_share = 0.25};
// What plain changes leave of a report's 1%.
constexpr double kAllowance = 0.0055;
// The looks of a longer job share most of their pairs, so their errors overlap, and this much comes
// to about the above.
constexpr double kAllowanceOverManyLooks = 0.01;
constexpr int kPairsForManyLooks = 26;
// Of a case's allowance. Memory, the total time and all costs together have a small share each.
constexpr double kShareOfTime = 0.88;
constexpr double kSmallShare = 0.03;

bool IsChange(const v1::Estimate& estimate) {
  return estimate.verdict() == v1::WORSE || estimate.verdict() == v1::BETTER;
}

// Until the last step of Judge, `worse` stands for a rise, whatever the measure's direction.
class Rule2 final : public Rule {
 public:
  explicit Rule2(const Terms& terms) : Rule(terms) {}

  int version() const override { return 2; }

  size_t AddCase(const v1::Case& listed, int part) override {
    std::vector<Measure> measures = MeasuresOf(listed);
    measures.erase(measures.begin() + 2, measures.begin() + std::ssize(ListedMeasures()));
    entries_.push_back({&plain_.try_emplace(part, terms().threshold, terms().cases).first->second,
                        listed.costs_size(), std::vector<PlainAfter>(measures.size())});
    return AddSeries(measures);
  }

  void Add(size_t index, const v1::Pair& pair) override {
    entries_[index].of_part->Add(pair, MutableSeries(index), entries_[index].plain);
  }

  v1::Estimate Judge(size_t index, size_t measure) const override {
    const MeasureSeries& series = Series(index).measures()[measure];
    const Entry& entry = entries_[index];
    const double share =
        measure == 0 ? kShareOfTime : kSmallShare / (measure == 1 ? 1 : entry.costs);
    v1::Estimate estimate = Decide(series, entry.plain[measure], share);
    SetValues(series, estimate);
    estimate.set_looks_worse(estimate.verdict() == v1::INCONCLUSIVE && LooksFarWorse(series));
    estimate.set_verdict(InItsDirection(estimate, series.measure));
    return estimate;
  }

 private:
  struct Entry {
    PlainChanges* of_part;
    int costs;
    std::vector<PlainAfter> plain;  // By measure.
  };

  static v1::Verdict InItsDirection(const v1::Estimate& estimate, const Measure& measure) {
    return IsChange(estimate) ? measure.VerdictOn(estimate.verdict() == v1::WORSE)
                              : estimate.verdict();
  }

  const SequentialTest& TestOf(double share) const {
    if (const auto known = tests_.find(share); known != tests_.end()) return known->second;
    const auto& [threshold, margin, max_pairs, cases] = terms();
    const double each = (max_pairs >= kPairsForManyLooks ? kAllowanceOverManyLooks : kAllowance) /
                        std::max(cases, 1);
    // With few pairs, small shares would allow no verdict at all, so time gives up half of its own.
    const bool is_short = SignedRankIntervals::FewestValues(each * kSmallShare) > max_pairs;
    const double evened = share == kShareOfTime ? 0.5 : 0.5 * share / (1 - kShareOfTime);
    return tests_
        .try_emplace(share, threshold, max_pairs, each * (is_short ? evened : share), kPlan)
        .first->second;
  }

  v1::Estimate Decide(const std::vector<double>& ratios, int plain_after, double share) const {
    v1::Estimate estimate = TestOf(share).Judge(ratios);
    if (plain_after == 0 || IsChange(estimate)) return estimate;
    const bool rise = ratios[0] > 0;
    // Later pairs, which another measure asked for, may take it back.
    if ((rise ? estimate.ratio() : 1 / estimate.ratio()) <= 1 + terms().threshold) return estimate;
    const auto [low, high] = std::ranges::minmax(std::span(ratios).first(plain_after));
    estimate.set_verdict(rise ? v1::WORSE : v1::BETTER);
    estimate.set_low(std::min(std::exp(low), estimate.ratio()));
    estimate.set_high(std::max(std::exp(high), estimate.ratio()));
    estimate.set_confidence(1 - std::ldexp(2, -plain_after));
    estimate.clear_pairs_to_settle();
    return estimate;
  }

  v1::Estimate Decide(const MeasureSeries& series, const PlainAfter& plain, double share) const {
    v1::Estimate typical = Decide(series.typical, plain.typical, share);
    const std::optional<Stalls> stalls = FindStalls(series, terms().threshold);
    if (!stalls) return typical;

    const v1::Verdict suspected = stalls->in_candidate ? v1::WORSE : v1::BETTER;
    const bool agrees = typical.verdict() == suspected;
    v1::Estimate total = Decide(series.total, plain.total, kSmallShare);
    if (total.verdict() == suspected && (stalls->are_clear || !agrees)) {
      total.set_of_total(stalls->are_clear);
      return total;
    }
    if (agrees || (typical.verdict() != v1::SAME && !stalls->are_clear)) return typical;
    v1::Estimate open;
    open.set_ratio(Mean(series.steps.candidate) / Mean(series.steps.base));
    open.set_of_total(true);
    return open;
  }

  // All pairs are worse by a quarter, or three in four by half. Clear stalls count by their total.
  bool LooksFarWorse(const MeasureSeries& series) const {
    const double sign = series.measure.VerdictOn(/*rise=*/true) == v1::WORSE ? 1 : -1;
    const auto least = [&](double change) {
      return std::log1p(std::max(change, 2 * terms().threshold));
    };
    const auto share_beyond = [&](double change) {
      const auto& values = series.typical;
      const auto beyond =
          std::ranges::count_if(values, [&](double value) { return sign * value > least(change); });
      return static_cast<double>(beyond) / static_cast<double>(values.size());
    };
    if (series.typical.empty()) return false;
    if (share_beyond(0.25) == 1 || share_beyond(0.5) >= 0.75) return true;
    const std::optional<Stalls> stalls = FindStalls(series, terms().threshold);
    if (!stalls) return false;
    const auto is_far = [&](double total) { return sign * total > least(0.25); };
    return std::ranges::all_of(series.total, is_far) ||
           (stalls->are_clear &&
            is_far(std::log(Mean(series.steps.candidate) / Mean(series.steps.base))));
  }

  std::map<int, PlainChanges> plain_;  // By part.
  std::vector<Entry> entries_;
  mutable std::map<double, SequentialTest> tests_;  // By share. They take a while to make.
};

}  // namespace

std::unique_ptr<Rule> CreateRule2(const Rule::Terms& terms) {
  return std::make_unique<Rule2>(terms);
}

}  // namespace bench
