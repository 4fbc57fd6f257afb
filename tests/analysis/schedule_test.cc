#include "analysis/schedule.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "tests/check.h"

namespace bench {
namespace {

using testing::Each;
using testing::ElementsAre;

v1::Pair PairOf(double candidate_ms) {
  v1::Pair pair;
  pair.mutable_base()->add_samples()->set_elapsed_ms(10);
  pair.mutable_candidate()->add_samples()->set_elapsed_ms(candidate_ms);
  return pair;
}

// Far to either side of 10, and never so that two values cancel.
int Swing(int pair) { return pair % 2 == 0 ? 5 : 21; }

struct ScheduledJob {
  ScheduledJob(int cases, double budget, bool is_calibration = false)
      : settings(FromText<v1::Settings>(
            fmt::format("noise_threshold: 0.05 max_pairs: 40 budget_seconds: {}", budget))),
        rule({settings, cases}) {
    for (int index = 0; index < cases; ++index) rule.AddCase(v1::Case(), 0);
    schedule = std::make_unique<Schedule>(rule, settings, is_calibration);
  }

  // Gives the case of each pair. By default, a pair takes a second.
  std::vector<size_t> Run(
      const std::function<double(size_t index, int pair)>& candidate_ms,
      const std::function<double(size_t index)>& seconds = [](size_t) { return 1; }) const {
    std::vector<size_t> order;
    while (const auto next = schedule->Next()) {
      schedule->Charge(seconds(*next));
      schedule->Record(*next, PairOf(candidate_ms(*next, schedule->Pairs(*next))), seconds(*next));
      order.push_back(*next);
    }
    return order;
  }

  v1::Settings settings;
  Rule3 rule;
  std::unique_ptr<Schedule> schedule;
};

std::vector<size_t> First(const std::vector<size_t>& order, ptrdiff_t count) {
  return {order.begin(), order.begin() + count};
}

// Case 1 is too noisy to settle.
double WithANoisyCase(size_t index, int pair) { return index == 1 ? Swing(pair) : 10; }

TEST(Schedule, EveryCaseGetsAPairAndClearedOnesStop) {
  const ScheduledJob job(3, 1000);
  const std::vector<size_t> order = job.Run(WithANoisyCase);
  EXPECT_THAT(First(order, 3), ElementsAre(0, 1, 2));
  EXPECT_EQ(job.schedule->Pairs(0), Rule3::kFewestPairs);
  EXPECT_EQ(job.schedule->Pairs(1), 40);
  EXPECT_EQ(job.schedule->SecondsLeft(), 0);
}

TEST(Schedule, TheBudgetIsKeptToWithinOnePair) {
  EXPECT_EQ(ScheduledJob(3, 7).Run(WithANoisyCase).size(), 7);
  const ScheduledJob tight(3, 0.5);
  EXPECT_THAT(tight.Run(WithANoisyCase), ElementsAre(0));
  EXPECT_EQ(tight.schedule->OpenCases(), 3);
}

TEST(Schedule, TheWorstIsSettledFirst) {
  const auto times = [](size_t index, int) { return index == 1 ? 20 : index == 4 ? 60 : 10; };
  const std::vector<size_t> order = ScheduledJob(6, 1000).Run(times);
  EXPECT_THAT(First(order, 12), ElementsAre(0, 1, 2, 3, 4, 5, 4, 4, 4, 4, 4, 1));
}

TEST(Schedule, AFarWorseCaseDoesNotWaitForFirstPairsThatTakeLong) {
  for (const auto& [ms, seconds] : {std::pair{20, 10.0}, {1200, 0.1}}) {
    const std::vector<size_t> order =
        ScheduledJob(50, 1e6).Run([ms](size_t index, int) { return index == 1 ? ms : 10; },
                                  [seconds](size_t) { return seconds; });
    EXPECT_THAT(First(order, 7), ElementsAre(0, 1, 1, 1, 1, 1, 2));
  }
}

TEST(Schedule, ASlowCaseTakesTheBudgetOnlyIfItLooksWorseThanAllRegressionsSoFar) {
  for (const int ms : {15, 1200}) {
    const ScheduledJob job(30, 200);
    job.Run([&](size_t index, int) { return index == 0   ? 200
                                            : index == 1 ? ms
                                                         : 10; },
            [](size_t index) { return index == 1 ? 40 : 1; });
    EXPECT_EQ(job.schedule->IsOpen(1), ms == 15);
    EXPECT_EQ(job.schedule->IsOpen(29), ms != 15);
  }
}

TEST(Schedule, GainsAreProvedAfterAllElse) {
  const ScheduledJob job(3, 1000);
  const std::vector<size_t> order = job.Run([](size_t index, int) { return index == 0 ? 9 : 10; });
  EXPECT_THAT(std::vector(order.begin() + 15, order.end()), Each(0));
  EXPECT_EQ(job.rule.Judge(0, 0).verdict(), v1::BETTER);
}

TEST(Schedule, TheCasesThatGoFirstDoAndTheRestFollow) {
  const ScheduledJob job(3, 1e6);
  job.schedule->PutFirst(2);
  const std::vector<size_t> order = job.Run([](size_t, int) { return 10; });
  EXPECT_THAT(First(order, 7), ElementsAre(2, 0, 1, 2, 2, 2, 2));
  EXPECT_EQ(job.schedule->OpenCases(), 0);
}

TEST(Schedule, AShortBudgetSettlesTheCheapCases) {
  const ScheduledJob job(4, 30);
  job.Run([](size_t, int) { return 10; }, [](size_t index) { return index == 0 ? 10 : 1; });
  EXPECT_EQ(job.schedule->OpenCases(), 1);
  EXPECT_TRUE(job.schedule->IsOpen(0));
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
  return pace.BestSteps(1, 0.1);
}

TEST(Pace, StepsGoWhereTheNoiseIs) {
  EXPECT_EQ(BestStepsWith(0.01, 0), 1);
  EXPECT_GE(BestStepsWith(0.15, 0), 6);
  EXPECT_LE(BestStepsWith(0.15, 0.3), 3);
}

TEST(Schedule, ACalibrationTakesAsManyPairsOfEveryCase) {
  const ScheduledJob job(2, 1000, /*is_calibration=*/true);
  job.Run(WithANoisyCase);
  EXPECT_EQ(job.schedule->Pairs(0), 12);
  EXPECT_EQ(job.schedule->Pairs(1), 12);
}

TEST(Schedule, ShortCasesTakeMoreSteps) {
  EXPECT_EQ(FewestSteps(0.0001), 30);
  EXPECT_EQ(FewestSteps(0.005), 10);
  EXPECT_EQ(FewestSteps(0.1), 3);
  EXPECT_EQ(FewestSteps(60), 1);
}

TEST(Schedule, TheStepsToMeetAStallAreSpreadOverTheFirstPairs) {
  const ScheduledJob job(1, 1000);
  std::vector<int> steps;
  while (job.schedule->Next()) {
    steps.push_back(std::max(job.schedule->StepsFor(0, 0.1), FewestSteps(0.1)));
    const std::vector<double> ms(steps.back(), 100);
    job.schedule->Record(0, PairOfTimings(ms, ms), 0.2 * steps.back());
  }
  EXPECT_THAT(steps, ElementsAre(3, 9, 10, 10, 10));
}

TEST(Schedule, NoCaseIsClearedWithoutALongPairIfTheBudgetHasRoom) {
  const ScheduledJob job(1, 1000);
  job.Run([&](size_t, int pair) {
    EXPECT_EQ(job.schedule->StepsFor(0, 1) >= kFewestStepsOfLongPair, pair == 4);
    EXPECT_LT(job.schedule->StepsFor(0, 100), 10);
    return 10;
  });
  EXPECT_EQ(job.schedule->Pairs(0), 5);
}

}  // namespace
}  // namespace bench
