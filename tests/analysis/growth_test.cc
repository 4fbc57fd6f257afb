#include "analysis/growth.h"

#include <gmock/gmock.h>

#include <random>

#include "analysis/changed_code.h"
#include "analysis/usage.h"
#include "tests/check.h"

namespace bench {
namespace {

// Five pairs. Each process has a speed of its own, and a function's samples are a Poisson count.
SampledPairs SampleFunctions(const std::map<std::string, std::array<double, 2>>& costs,
                             std::mt19937_64& random) {
  SampledPairs samples;
  while (samples.pairs() < 5) {
    samples.StartPair();
    for (const int side : {0, 1}) {
      const double speed = std::lognormal_distribution(0.0, 0.08)(random);
      for (const auto& [name, cost] : costs) {
        if (cost[side] == 0) continue;
        for (int count = std::poisson_distribution(speed * cost[side])(random); count > 0; --count)
          samples.Add(side == 1, {{"main"}, {name}, {"memcpy", "", true}}, 1);
      }
    }
  }
  return samples;
}

TEST(Growth, RanksByGrowthAndNotBySizeOrShare) {
  std::mt19937_64 random(1);
  const auto grown =
      SampleFunctions(
          {{"large", {900, 900}}, {"doubled", {200, 500}}, {"new", {0, 60}}, {"gone", {300, 0}}},
          random)
          .Grown();
  ASSERT_EQ(grown.size(), 2);
  EXPECT_EQ(grown[0].name(), "doubled");
  EXPECT_NEAR(grown[0].candidate(), 500, 60);
  EXPECT_EQ(grown[1].name(), "new");
  EXPECT_THAT(grown[1].callers(), testing::ElementsAre("main"));
}

TEST(Growth, EqualBuildsSeldomNameAFunction) {
  std::mt19937_64 random(2);
  std::map<std::string, std::array<double, 2>> costs;
  for (int rank = 1; rank <= 30; ++rank)
    costs["f" + std::to_string(rank)] = {100.0 / rank, 100.0 / rank};
  int alarms = 0;
  for (int trial = 0; trial < 200; ++trial)
    alarms += SampleFunctions(costs, random).Grown().empty() ? 0 : 1;
  EXPECT_LE(alarms, 1);
}

TEST(Growth, ALargeGrowthShowsThoughTheMachinesSpeedSwings) {
  SampledPairs samples;
  for (const int slowness : {1, 1, 6, 1, 2}) {
    samples.StartPair();
    for (int i = 0; i < 300 * slowness; ++i) samples.Add(i % 4 != 0, {{"parse"}}, 1);
  }
  EXPECT_EQ(samples.Grown().size(), 1);
}

TEST(Growth, TheCallersAreThoseThroughWhichItGrew) {
  SampledPairs samples;
  while (samples.pairs() < 5) {
    samples.StartPair();
    for (int i = 0; i < 300; ++i) samples.Add(i % 2 == 0, {{"main"}, {"usual"}, {"parse"}}, 1);
    for (int i = 0; i < 100; ++i) samples.Add(true, {{"main"}, {"retry"}, {"parse"}}, 1);
  }
  EXPECT_THAT(samples.Grown().at(0).callers(), testing::ElementsAre("retry", "main"));
}

TEST(ChangedCode, GoesByFileOrElseByNameAndModule) {
  const auto change = FromText<v1::Explaining>(R"(
      changed_files { path: "crates/core/src/operations/merge/mod.rs" functions: "execute" }
      changed_files { path: "python/deltalake/table.py" }
      changed_files { path: "lib/parse.c" functions: "parse" })");
  const auto is_changed = [&](const char* name, const char* file = "") {
    return IsInChangedFile(name, file, change);
  };
  EXPECT_TRUE(is_changed("deltalake_core::operations::merge::execute"));
  EXPECT_TRUE(is_changed("deltalake_core::operations::merge::MergeBuilder::execute"));
  EXPECT_FALSE(is_changed("deltalake_core::operations::delete::execute"));
  EXPECT_FALSE(is_changed("deltalake_core::operations::merge::barrier::execute"));
  EXPECT_TRUE(is_changed("DeltaTable.files", "deltalake/table.py"));
  EXPECT_FALSE(is_changed("parse", "pyarrow/table.py"));
  EXPECT_TRUE(is_changed("parse"));
}

TEST(Usage, ComputingIsToldFromWaitingUnlessTheSetUpDrownsIt) {
  const auto share = [](double base_cpu, double candidate_cpu) {
    return ShareOfComputing(FromText<v1::CaseReport>(
        "time { verdict: WORSE base: 10 candidate: 20 ratio: 2 } metrics { name: 'cpu_ms' base: " +
        std::to_string(base_cpu) + " candidate: " + std::to_string(candidate_cpu) + " }"));
  };
  EXPECT_EQ(share(10, 20), 1);
  EXPECT_EQ(share(10, 10), 0);
  EXPECT_EQ(share(1000, 1000), std::nullopt);
}

}  // namespace
}  // namespace bench
