#include "analysis/measures.h"

#include <gtest/gtest.h>

#include <cmath>

#include "analysis/case_judge.h"
#include "analysis/probe.h"
#include "analysis/rule_3.h"
#include "tests/check.h"

namespace bench {
namespace {

// Of 20 pairs with equal times, in which the candidate's metric is twice the base's.
v1::CaseReport JudgeDoubled(const Measure& measure) {
  Rule3 rule({FromText<v1::Settings>("noise_threshold: 0.05 max_pairs: 40"), 1});
  rule.AddCase({TimeMeasure(), measure}, /*part=*/0);
  v1::Pair pair = PairOfTimings(std::array{1.0}, std::array{1.0});
  (*pair.mutable_base()->mutable_samples(0)->mutable_metrics())[measure.metric] = 10;
  (*pair.mutable_candidate()->mutable_samples(0)->mutable_metrics())[measure.metric] = 20;
  for (int i = 0; i < 20; ++i) rule.Add(0, pair);
  v1::CaseTrials both_worked;
  both_worked.mutable_candidate();
  return JudgeCase({}, both_worked, rule, 0);
}

TEST(Measures, AnEntryOfAnyKindIsJudgedInItsDirection) {
  using enum Measure::Kind;
  for (const Measure::Kind kind : {kTiming, kPeak, kCounter}) {
    Measure measure{.name = "new", .kind = kind, .metric = "its_metric"};
    const v1::CaseReport worse = JudgeDoubled(measure);
    EXPECT_EQ(measure.Of(worse).verdict(), v1::WORSE);
    EXPECT_EQ(measure.Of(worse).candidate(), 20);
    EXPECT_TRUE(worse.regression());

    measure.direction = Measure::Direction::kMoreIsBetter;
    const v1::CaseReport better = JudgeDoubled(measure);
    EXPECT_EQ(measure.Of(better).verdict(), v1::BETTER);
    EXPECT_FALSE(better.regression());
  }
}

TEST(Measures, HistoryFindsEachByItsStoredName) {
  const auto probes = ProbesOf(JudgeDoubled(CostMeasure("files")));
  EXPECT_EQ(probes.at("time").verdict(), v1::SAME);
  EXPECT_NEAR(probes.at("counter files").log_ratio(), std::log(2), 1e-9);
  EXPECT_EQ(MeasureNamed("counter files").metric, "files");
  EXPECT_EQ(MeasureNamed("memory").unit, "bytes");
}

}  // namespace
}  // namespace bench
