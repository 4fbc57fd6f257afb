#include "analysis/schedule.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace bench {
namespace {

v1::Pair PairOf(double candidate_ms) {
  v1::Pair pair;
  pair.mutable_base()->add_samples()->set_elapsed_ms(10);
  pair.mutable_candidate()->add_samples()->set_elapsed_ms(candidate_ms);
  return pair;
}

// Far to either side of 10, and never so that two values cancel.
int Swing(int pair) { return pair % 2 == 0 ? 5 : 30; }

// Case 0 never differs, and case 1 is too noisy to settle. Each pair takes a second.
std::vector<size_t> Drain(Schedule& schedule) {
  std::vector<size_t> order;
  while (const auto next = schedule.Next()) {
    const double noisy = Swing(schedule.Pairs(*next));
    schedule.Record(*next, PairOf(*next == 0 ? 10 : noisy), 1);
    order.push_back(*next);
  }
  return order;
}

TEST(Schedule, CasesOpenInTurnsAndSettledOnesStop) {
  const auto rule = Rule::Create(1, {0.05, 40, 2});
  Schedule schedule(*rule, std::vector<v1::Case>(2), 1000, true);
  const std::vector<size_t> order = Drain(schedule);
  EXPECT_EQ(std::vector(order.begin(), order.begin() + 4), (std::vector<size_t>{0, 1, 0, 1}));
  EXPECT_EQ(schedule.Pairs(0), rule->NextLook(1));
  EXPECT_EQ(schedule.Pairs(1), 40);
  EXPECT_EQ(schedule.SecondsLeft(), 0);
}

TEST(Schedule, TheBudgetEndsItButEveryCaseGetsAPair) {
  const auto rule = Rule::Create(1, {0.05, 40, 3});
  Schedule roomy(*rule, std::vector<v1::Case>(3), 7, true);
  EXPECT_EQ(Drain(roomy).size(), 7);
  Schedule tight(*rule, std::vector<v1::Case>(3), 0.5, true);
  EXPECT_EQ(Drain(tight), (std::vector<size_t>{0, 1, 2}));
  EXPECT_EQ(tight.OpenCases(), 3);
}

TEST(Schedule, TimeGetsTheBudgetBeforeMemory) {
  const auto rule = Rule::Create(1, {0.05, 40, 2});
  Schedule schedule(*rule, std::vector<v1::Case>(2), 50, true);
  while (const auto next = schedule.Next()) {
    const int swing = Swing(schedule.Pairs(*next));
    v1::Pair pair = PairOf(*next == 0 ? 10 : swing);
    pair.mutable_base()->set_peak_bytes(swing);
    pair.mutable_candidate()->set_peak_bytes(10);
    schedule.Record(*next, pair, 1);
  }
  EXPECT_EQ(schedule.Pairs(1), 40);
  EXPECT_EQ(schedule.Pairs(0), 10);
}

TEST(Schedule, AShortBudgetGoesToTheCaseThatLooksWorse) {
  const auto rule = Rule::Create(1, {0.05, 40, 16});
  Schedule schedule(*rule, std::vector<v1::Case>(16), 16 * 9, true);
  while (const auto next = schedule.Next()) schedule.Record(*next, PairOf(*next == 7 ? 20 : 10), 1);
  EXPECT_EQ(schedule.Pairs(7), rule->FewestPairsForChange());
}

TEST(Schedule, ACaseThatLooksWorseIsSettledBeforeTheNextBegins) {
  const auto rule = Rule::Create(2, {0.05, 40, 50});
  Schedule schedule(*rule, std::vector<v1::Case>(50), 1e6, true);
  while (schedule.IsOpen(3)) {
    const size_t next = schedule.Next().value();
    schedule.Record(next, PairOf(next == 3 ? 13 : 10), 1);
  }
  EXPECT_EQ(schedule.Pairs(4), 0);
  // More than the four of a case that is alone, since the others may yet turn out to be wild.
  EXPECT_EQ(schedule.Pairs(3), 8);
}

TEST(Schedule, ASlowCaseThatLooksWorseTakesTheBudgetOnlyForTheFirstRegression) {
  for (const bool is_first : {true, false}) {
    const auto rule = Rule::Create(2, {0.05, 40, 30});
    Schedule schedule(*rule, std::vector<v1::Case>(30), 600, true);
    while (const auto next = schedule.Next()) {
      double candidate_ms = *next == 0 && !is_first ? 13 : 10;
      if (*next == 1) candidate_ms = 10 + Swing(schedule.Pairs(1));
      schedule.Record(*next, PairOf(candidate_ms), *next == 1 ? 40 : 1);
    }
    EXPECT_EQ(schedule.IsOpen(29), is_first);
    EXPECT_EQ(schedule.Pairs(1) > 10, is_first);
  }
}

TEST(Schedule, ItWaitsForTheOthersIfThatIsQuickOrPairsAreFew) {
  for (const auto& [seconds, max_pairs] : {std::pair{0.1, 40}, {10.0, 4}}) {
    const auto rule = Rule::Create(2, {0.05, max_pairs, 50});
    Schedule schedule(*rule, std::vector<v1::Case>(50), 1e6, true);
    while (const auto next = schedule.Next())
      schedule.Record(*next, PairOf(*next == 3 ? 13 : 10), seconds);
    EXPECT_EQ(schedule.Pairs(3), 4);
    EXPECT_EQ(rule->Judge(schedule.Series(3).time(), schedule.Series(3)).verdict(), v1::WORSE);
  }
}

TEST(Schedule, TheCasesThatGoFirstDoAndTheRestFollow) {
  const auto rule = Rule::Create(2, {0.05, 40, 3});
  Schedule schedule(*rule, std::vector<v1::Case>(3), 1e6, true);
  schedule.PutFirst(2);
  std::vector<size_t> order;
  while (const auto next = schedule.Next())
    schedule.Record(order.emplace_back(*next), PairOf(10), 1);
  EXPECT_EQ(std::vector(order.begin(), order.begin() + 6), (std::vector<size_t>{2, 2, 2, 2, 0, 1}));
  EXPECT_EQ(schedule.Pairs(0), schedule.Pairs(2));
}

TEST(Schedule, AShortBudgetSettlesTheCheapCases) {
  const auto rule = Rule::Create(2, {0.05, 40, 4});
  Schedule schedule(*rule, std::vector<v1::Case>(4), 60, true);
  while (const auto next = schedule.Next()) schedule.Record(*next, PairOf(10), *next == 0 ? 10 : 1);
  EXPECT_EQ(schedule.OpenCases(), 1);
  EXPECT_TRUE(schedule.IsOpen(0));
}

// Steps of a second, in pairs that take ten more to start.
int BestStepsWith(double noise_of_step, double noise_of_process) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  Pace pace;
  for (int pair = 0; pair < 20; ++pair) {
    const double luck = noise_of_process * normal(random);
    std::vector<double> candidate(10);
    for (double& ms : candidate) ms = std::exp(luck + noise_of_step * normal(random));
    pace.Add(PairOfTimings(std::vector(10, 1.0), candidate), 30);
  }
  return pace.BestSteps(1);
}

TEST(Pace, StepsGoWhereTheNoiseIs) {
  EXPECT_EQ(BestStepsWith(0.01, 0), 1);
  EXPECT_GE(BestStepsWith(0.15, 0), 10);
  EXPECT_LE(BestStepsWith(0.15, 0.3), 3);
}

TEST(Schedule, ACalibrationTakesAsManyPairsOfEveryCase) {
  const auto rule = Rule::Create(1, {0.05, 40, 2});
  Schedule schedule(*rule, std::vector<v1::Case>(2), 1000, false);
  Drain(schedule);
  EXPECT_EQ(schedule.Pairs(0), rule->FewestPairsForChange());
  EXPECT_EQ(schedule.Pairs(1), rule->FewestPairsForChange());
}

TEST(Schedule, ShortCasesTakeMoreSteps) {
  EXPECT_EQ(StepsPerPair(0.0001, false), 30);
  EXPECT_EQ(StepsPerPair(0.02, false), 10);
  EXPECT_EQ(StepsPerPair(0.1, false), 3);
  EXPECT_EQ(StepsPerPair(60, false), 1);
}

TEST(Schedule, OnePairIsLongIfTheBudgetHasRoom) {
  const auto rule = Rule::Create(2, {0.05, 40, 1});
  Schedule schedule(*rule, std::vector<v1::Case>(1), 1000, true);
  while (schedule.Next()) {
    EXPECT_EQ(schedule.StepsFor(0, 1) > 10, schedule.Pairs(0) == 4);
    EXPECT_LT(schedule.StepsFor(0, 100), 10);
    schedule.Record(0, PairOf(10), 1);
  }
  EXPECT_EQ(schedule.Pairs(0), 9);
  EXPECT_GT(StepsPerPair(1, true), 10);
}

TEST(Schedule, EachSideGoesFirstHalfTheTime) {
  std::mt19937_64 random(1);
  int base_opens = 0;
  for (int draw = 0; draw < 1000; ++draw) {
    EXPECT_EQ(std::ranges::count(DrawTurnOrder(6, random), true), 3);
    base_opens += static_cast<int>(DrawTurnOrder(1, random)[0]);
  }
  EXPECT_NEAR(base_opens, 500, 60);
}

}  // namespace
}  // namespace bench
