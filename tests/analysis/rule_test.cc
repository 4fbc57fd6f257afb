#include "analysis/rule.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>

#include "tests/analysis/recorded_noise.h"

namespace bench {
namespace {

// Up to 40 log ratios around a common centre, with ties.
std::vector<double> AnyRatios() {
  const auto within = [](int low, int high) {
    return rc::gen::resize(100, rc::gen::inRange(low, high));
  };
  const int centre = *within(-150, 150);
  const int spread = *within(1, 200);
  std::vector<double> ratios(*within(1, 41));
  for (double& ratio : ratios) ratio = (centre + *within(-spread, spread)) / 1024.0;
  return ratios;
}

// Time and memory have that ratio in every pair.
CaseSeries Repeated(int pairs, int ratio) {
  v1::Pair pair = PairOfTimings(std::array{1.0}, std::array{1.0 * ratio});
  pair.mutable_base()->set_peak_bytes(1);
  pair.mutable_candidate()->set_peak_bytes(ratio);
  CaseSeries series({TimeMeasure(), MemoryMeasure()});
  for (int i = 0; i < pairs; ++i) series.Add(pair);
  return series;
}

// tests/run sets the seed, in RC_PARAMS.
TEST(RuleProperty, VerdictsAgreeWithTheirIntervals) {
  const SequentialTest rule(0.05, 40, 0.001, {1.25, 0.4});
  EXPECT_TRUE(rc::check([&] {
    const v1::Estimate estimate = rule.Judge(AnyRatios());
    if (estimate.has_low())
      RC_ASSERT(estimate.low() <= estimate.ratio() && estimate.ratio() <= estimate.high());
    if (estimate.verdict() == v1::WORSE) RC_ASSERT(estimate.low() > 1 && estimate.ratio() > 1.05);
    if (estimate.verdict() == v1::BETTER)
      RC_ASSERT(estimate.high() < 1 && estimate.ratio() < 1 / 1.05);
    if (estimate.verdict() == v1::SAME)
      RC_ASSERT(estimate.low() > 1 / 1.05 && estimate.high() < 1.05);
  }));
}

TEST(RuleProperty, SwappingTheSidesMirrorsTheVerdict) {
  const SequentialTest rule(0.05, 40, 0.001, {1.25, 0.4});
  const std::map<v1::Verdict, v1::Verdict> mirror = {{v1::WORSE, v1::BETTER},
                                                     {v1::BETTER, v1::WORSE},
                                                     {v1::SAME, v1::SAME},
                                                     {v1::INCONCLUSIVE, v1::INCONCLUSIVE}};
  EXPECT_TRUE(rc::check([&] {
    std::vector<double> ratios = AnyRatios();
    const v1::Estimate forward = rule.Judge(ratios);
    for (double& ratio : ratios) ratio = -ratio;
    std::ranges::reverse(ratios);
    const v1::Estimate backward = rule.Judge(ratios);
    RC_ASSERT(backward.verdict() == mirror.at(forward.verdict()));
    RC_ASSERT(std::abs(forward.ratio() * backward.ratio() - 1) < 1e-12);
  }));
}

TEST(RuleProperty, AFurtherSlowdownStaysWorse) {
  const SequentialTest rule(0.05, 40, 0.001, {1.25, 0.4});
  EXPECT_TRUE(rc::check([&] {
    std::vector<double> ratios = AnyRatios();
    const bool was_worse = rule.Judge(ratios).verdict() == v1::WORSE;
    for (double& ratio : ratios) ratio += *rc::gen::inRange(0, 100) / 100.0;
    RC_ASSERT(!was_worse || rule.Judge(ratios).verdict() == v1::WORSE);
  }));
}

TEST(Rule1, AChangeNeedsEnoughPairsWhateverTheSettings) {
  for (const int cases : {1, 12, 200, 10000}) {
    for (const int max_pairs : {1, 9, 14, 40, 100}) {
      const auto rule = Rule::Create(1, {0.05, max_pairs, cases});
      EXPECT_TRUE(rule->NextLook(max_pairs) == max_pairs);
      for (int pairs = 1; pairs < max_pairs; ++pairs) {
        const CaseSeries doubled = Repeated(pairs, 2);
        const bool stops = rule->AllowsStop(doubled.time());
        EXPECT_EQ(stops, rule->NextLook(pairs) == pairs && pairs >= rule->FewestPairsForChange());
        EXPECT_TRUE(!stops || rule->Judge(doubled.time(), doubled).verdict() == v1::WORSE);
      }
      // The exact chance that equal builds move the same way in every pair.
      const CaseSeries all = Repeated(max_pairs, 2);
      for (const MeasureSeries& one : all.measures()) {
        EXPECT_EQ(rule->Judge(one, all).verdict() == v1::WORSE,
                  std::ldexp(2, -max_pairs) <= 0.01 / 2 / cases)
            << cases << " cases, " << max_pairs << " pairs";
      }
    }
  }
}

TEST(Rule1, TheLooksAreThoseOfTheManual) {
  const auto rule = Rule::Create(1, {0.05, 40, 16});
  std::vector<int> looks;
  for (int pairs = 1; pairs <= 40; ++pairs) {
    if (rule->NextLook(pairs) == pairs) looks.push_back(pairs);
  }
  EXPECT_EQ(looks, (std::vector{8, 10, 13, 16, 20, 26, 32, 40}));
  EXPECT_EQ(rule->FewestPairsForChange(), 16);
}

TEST(Rule1, TheAdviceForTooFewPairsIsEnough) {
  const auto few = Rule::Create(1, {0.05, 5, 16});
  EXPECT_TRUE(few->TooFewPairsAdvice());
  EXPECT_FALSE(Rule::Create(1, {0.05, few->FewestPairsForChange(), 16})->TooFewPairsAdvice());
}

TEST(Rule1, AClearChangeWithinTheThresholdIsTheSame) {
  EXPECT_EQ(
      SequentialTest(0.05, 40, 0.01, {1.25, 0.4}).Judge(std::vector(20, std::log(1.03))).verdict(),
      v1::SAME);
}

// The figures are those of the release that had no other rule.
TEST(Rule1, JudgesTheRecordingAsItAlwaysHas) {
  const std::vector<std::tuple<int, v1::Verdict, double>> expected = {
      {26, v1::SAME, 0.966683614384995},
      {8, v1::SAME, 0.9787079961426004},
      {40, v1::SAME, 0.9721020541051512},
      {40, v1::INCONCLUSIVE, 0.9624221470975401}};
  const auto rule = Rule::Create(1, {0.05, 40, 12});
  for (size_t index = 0; index < expected.size(); ++index) {
    CaseSeries series = rule->NewSeries({});
    while (!rule->IsFinished(series)) {
      const Turns& turns = Recording()[index][series.pairs()];
      rule->Add(PairOfTimings(turns.base, turns.candidate), series);
    }
    const auto [pairs, verdict, low] = expected[index];
    const v1::Estimate estimate = rule->Judge(series.time(), series);
    EXPECT_EQ(series.pairs(), pairs);
    EXPECT_EQ(estimate.verdict(), verdict);
    EXPECT_NEAR(estimate.low(), low, 1e-12);
  }
}

// Until it has finished, with the time and the memory that `next` gives each pair's candidate.
CaseSeries RunCase(Rule& rule, const std::function<std::pair<double, int>(int pair)>& next) {
  CaseSeries series = rule.NewSeries({});
  while (!rule.IsFinished(series)) {
    const auto [ms, bytes] = next(series.pairs());
    v1::Pair pair = PairOfTimings(std::array{1.0}, std::array{ms});
    pair.mutable_base()->set_peak_bytes(1000);
    pair.mutable_candidate()->set_peak_bytes(bytes);
    rule.Add(pair, series);
  }
  return series;
}

int NearTheThreshold(int pair) { return pair % 2 == 0 ? 1030 : 1068; }

TEST(Rule2, ARegressionDoesNotWaitForOtherMeasures) {
  const auto rule = Rule::Create(2, {0.05, 40, 1});
  const CaseSeries series =
      RunCase(*rule, [](int pair) { return std::pair(3.5, NearTheThreshold(pair)); });
  EXPECT_EQ(series.pairs(), 4);
  EXPECT_EQ(rule->Judge(series.time(), series).verdict(), v1::WORSE);
}

TEST(Rule2, AnAwaitedMeasureIsSettledThoughAnotherHasRegressed) {
  const auto rule = Rule::Create(2, {0.05, 40, 1, "memory"});
  const CaseSeries series = RunCase(*rule, [](int) { return std::pair(3.5, 1100); });
  EXPECT_EQ(rule->Judge(series.measures()[1], series).verdict(), v1::WORSE);
}

TEST(Rule2, AMeasureThatCannotSettleIsGivenUp) {
  const auto rule = Rule::Create(2, {0.05, 40, 12});
  EXPECT_LE(RunCase(*rule, [](int pair) { return std::pair(1.0, NearTheThreshold(pair)); }).pairs(),
            16);
}

TEST(Rule2, AnImprovementKeepsItsVerdictWhileOthersSettle) {
  const auto rule = Rule::Create(2, {0.05, 40, 50});
  const CaseSeries series = RunCase(*rule, [](int) { return std::pair(0.5, 1000); });
  EXPECT_EQ(series.pairs(), 9);
  EXPECT_EQ(rule->Judge(series.time(), series).verdict(), v1::BETTER);
}

TEST(Rule2, AFarWorseCaseSaysSoFromItsFirstPair) {
  for (const int max_pairs : {1, 2, 3}) {
    const auto rule = Rule::Create(2, {0.05, max_pairs, 1});
    const CaseSeries series = RunCase(*rule, [](int) { return std::pair(24.0, 1000); });
    EXPECT_TRUE(rule->Judge(series.time(), series).looks_worse());
    EXPECT_FALSE(rule->Judge(series.measures()[1], series).looks_worse());
  }
}

}  // namespace
}  // namespace bench
