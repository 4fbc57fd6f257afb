#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>

#include "analysis/outcome.h"
#include "analysis/rule_3.h"
#include "analysis/schedule.h"
#include "tests/check.h"

namespace bench {
namespace {

const v1::Settings& UsualSettings() {
  static const auto settings = FromText<v1::Settings>("noise_threshold: 0.05 max_pairs: 100");
  return settings;
}

v1::Pair PairWith(double time_ratio, double memory_ratio = 1) {
  v1::Pair pair = PairOfTimings(std::array{1.0}, std::array{time_ratio});
  pair.mutable_base()->set_peak_bytes(1000);
  pair.mutable_candidate()->set_peak_bytes(std::lround(1000 * memory_ratio));
  return pair;
}

// Up to 40 ratios around a common centre, with ties.
std::vector<double> AnyRatios() {
  const auto within = [](int low, int high) {
    return rc::gen::resize(100, rc::gen::inRange(low, high));
  };
  const int centre = *within(-250, 250);
  const int spread = *within(1, 200);
  std::vector<double> ratios(*within(1, 41));
  for (double& ratio : ratios) ratio = std::exp((centre + *within(-spread, spread)) / 1024.0);
  return ratios;
}

v1::Estimate JudgeTimes(const std::vector<double>& ratios) {
  Rule3 rule({UsualSettings(), 1});
  rule.AddCase(v1::Case(), 0);
  for (const double ratio : ratios) rule.Add(0, PairWith(ratio));
  return rule.Judge(0, 0);
}

// tests/run sets the seed, in RC_PARAMS.
TEST(RuleProperty, TheVerdictCanBeReadFromTheBounds) {
  EXPECT_TRUE(rc::check([&] {
    const std::vector<double> ratios = AnyRatios();
    const v1::Estimate estimate = JudgeTimes(ratios);
    RC_ASSERT(estimate.has_low() == (ratios.size() > 1));
    if (!estimate.has_low()) return;
    RC_ASSERT(estimate.low() <= estimate.ratio() && estimate.ratio() <= estimate.high());
    constexpr double kRounding = 1 + 1e-12;
    const double low = estimate.low() / kRounding;
    const double high = estimate.high() * kRounding;
    v1::Verdict read = high < 1.1 && estimate.ratio() <= 1.05 ? v1::CLEARED : v1::INCONCLUSIVE;
    if (low > 1 / 1.05 && high < 1.05) read = v1::SAME;
    if (low > 1 && estimate.ratio() > 1.05) read = v1::WORSE;
    if (high < 1 && estimate.ratio() < 1 / 1.05) read = v1::BETTER;
    RC_ASSERT(estimate.verdict() == read);
  }));
}

TEST(RuleProperty, SwappingTheSidesMirrorsTheEstimate) {
  EXPECT_TRUE(rc::check([&] {
    std::vector<double> ratios = AnyRatios();
    const v1::Estimate forward = JudgeTimes(ratios);
    for (double& ratio : ratios) ratio = 1 / ratio;
    const v1::Estimate backward = JudgeTimes(ratios);
    RC_ASSERT(std::abs(forward.ratio() * backward.ratio() - 1) < 1e-12);
    RC_ASSERT((forward.verdict() == v1::SAME) == (backward.verdict() == v1::SAME));
    RC_ASSERT(forward.verdict() != v1::BETTER || backward.verdict() == v1::WORSE);
  }));
}

// The mean over all the ways in which equal builds can give five pairs, for processes that take any
// of these times at even odds.
TEST(Evidence, NoBetWinsOnAverageAgainstEqualBuilds) {
  for (const std::vector<double>& times : {std::vector{0.0, 0.7}, {0, 0.3, 0.55}}) {
    const double chance = 1 / std::pow(static_cast<double>(times.size()), 2);
    const std::function<double(const Evidence&)> mean_winnings = [&](const Evidence& so_far) {
      if (so_far.pairs() == 5) return std::exp(so_far.for_worse().now);
      double mean = 0;
      for (const double base : times) {
        for (const double candidate : times) {
          Evidence next = so_far;
          next.Add(candidate - base, 0);
          mean += chance * mean_winnings(next);
        }
      }
      return mean;
    };
    const double mean = mean_winnings(Evidence(0.05, 0.1, false));
    EXPECT_LE(mean, 1 + 1e-9);
    EXPECT_GT(mean, 0.5);
  }
}

// Until it needs no more, with the time and the memory that `next` gives each pair's candidate.
void RunCase(Rule3& rule, const v1::Settings& settings,
             const std::function<std::pair<double, double>(int pair)>& next) {
  const size_t index = rule.size() - 1;
  while (NeedOf(rule, index, settings) != Need::kNothing) {
    const auto [time, memory] = next(rule.Series(index).pairs());
    rule.Add(index, PairWith(time, memory));
  }
}

struct Stopped {
  int pairs;
  v1::Verdict time;
  v1::Verdict memory;
  bool operator==(const Stopped&) const = default;
};

Stopped StopOf(double time, double memory, const std::string& more = "", int cases = 86) {
  v1::Settings settings = UsualSettings();
  settings.MergeFrom(FromText<v1::Settings>(more));
  Rule3 rule({settings, cases});
  for (int index = 0; index < cases; ++index) rule.AddCase(v1::Case(), 0);
  RunCase(rule, settings, [&](int) { return std::pair(time, memory); });
  const size_t last = cases - 1;
  return {rule.Series(last).pairs(), rule.Judge(last, 0).verdict(), rule.Judge(last, 1).verdict()};
}

TEST(Rule3, APlainCaseTakesFivePairs) {
  EXPECT_EQ(StopOf(1, 1), (Stopped{5, v1::SAME, v1::SAME}));
  EXPECT_EQ(StopOf(2, 1), (Stopped{5, v1::WORSE, v1::SAME}));
  EXPECT_EQ(StopOf(1, 85), (Stopped{5, v1::SAME, v1::WORSE}));
}

TEST(Rule3, EachMeasureThatSeemsWorseGetsItsVerdict) {
  const Stopped both = StopOf(3.5, 1.08);
  EXPECT_EQ(std::pair(both.time, both.memory), std::pair(v1::WORSE, v1::WORSE));
  EXPECT_EQ(StopOf(3.5, 1.08, "awaited_measure: 'time'"),
            (Stopped{5, v1::WORSE, v1::INCONCLUSIVE}));
}

TEST(Rule3, ACaseThatSeemsBetterGoesOnUntilThatIsProved) {
  const Stopped stopped = StopOf(0.9, 1);
  EXPECT_EQ(stopped.time, v1::BETTER);
  EXPECT_GT(stopped.pairs, 5);
  EXPECT_EQ(StopOf(0.9, 1, "max_pairs: 5").time, v1::CLEARED);
}

TEST(Rule3, NoChangeBeyondTheThresholdIsCleared) {
  EXPECT_EQ(StopOf(1.07, 1).time, v1::WORSE);
  EXPECT_EQ(StopOf(1.07, 1, "max_pairs: 6").time, v1::INCONCLUSIVE);
  EXPECT_EQ(StopOf(1.05, 1).time, v1::CLEARED);
  EXPECT_EQ(StopOf(1.04, 1, "noise_threshold: 0.03 margin: 0.03").time, v1::WORSE);
}

TEST(Rule3, OneRegressionLowersTheBarForTheOthersOfItsPart) {
  const auto pairs_after = [](double first_ratio, int first_part) {
    Rule3 rule({UsualSettings(), 20});
    for (int index = 0; index < 19; ++index) rule.AddCase(v1::Case(), first_part);
    rule.AddCase(v1::Case(), 0);
    for (int pair = 0; pair < 19 * 30; ++pair) rule.Add(pair % 19, PairWith(first_ratio));
    RunCase(rule, UsualSettings(), [](int) { return std::pair(1.08, 1.0); });
    return rule.Series(19).pairs();
  };
  EXPECT_LT(pairs_after(1.08, 0), pairs_after(1, 0));
  EXPECT_EQ(pairs_after(1.08, 1), pairs_after(1, 0));
}

TEST(Rule3, AFarWorseCaseSaysSoFromItsFirstPair) {
  for (const size_t pairs : {1, 2, 4}) {
    const v1::Estimate estimate = JudgeTimes(std::vector(pairs, 24.0));
    EXPECT_EQ(estimate.verdict(), v1::INCONCLUSIVE);
    EXPECT_TRUE(estimate.looks_worse());
    EXPECT_LE(estimate.pairs_to_settle(), 6);
  }
}

}  // namespace
}  // namespace bench
