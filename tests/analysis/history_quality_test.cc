// Seeded simulations of watching and of bisecting. docs/history.md has the figures that they print.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <set>

#include "analysis/bisection.h"
#include "tests/analysis/simulated_branch.h"

namespace bench {
namespace {

using history_record::Bisection;
using history_record::Change;

// The share of series with a change that `counts`. The levels change from commit `first` on.
double ShareFound(const char* title, int series, int commits, double ratio,
                  const std::function<bool(const Change&, int first)>& counts) {
  static SimulatedWatcher watcher;
  int found = 0;
  int jobs = 0;
  for (int i = 0; i < series; ++i) {
    const int first = 20 + i * 37 % 300;
    const Watched watched = watcher.Watch(i, Levels(first, commits, ratio));
    found += std::ranges::any_of(watched.changes,
                                 [&](const Change& change) { return counts(change, first); })
                 ? 1
                 : 0;
    jobs += watched.confirming_jobs;
  }
  fmt::print("{}: {} of {} series, with {} confirming jobs each\n", title, found, series,
             jobs / series);
  return static_cast<double>(found) / series;
}

int From(const Change& change) { return std::stoi(change.from_commit()); }
int To(const Change& change) { return std::stoi(change.to_commit()); }

TEST(HistoryQuality, AnUnchangedSeriesIsHardlyEverFlagged) {
  EXPECT_LE(ShareFound("No change", 500, 0, 1, [](const Change&, int) { return true; }), 0.01);
}

TEST(HistoryQuality, AStepIsFoundWithinTwoCommits) {
  const auto is_near = [](const Change& change, int first) {
    return change.verdict() == v1::WORSE && From(change) + 1 >= first - 2 &&
           To(change) <= first + 2 && To(change) >= first;
  };
  EXPECT_GE(ShareFound("A step of 10%", 200, 1, 1.1, is_near), 0.9);
}

TEST(HistoryQuality, SmallStepsInARowAreFoundAsDrift) {
  const auto is_drift = [](const Change& change, int first) {
    return change.kind() == "drift" && change.verdict() == v1::WORSE && To(change) >= first;
  };
  EXPECT_GE(ShareFound("Ten steps of 2%", 120, 10, 1.02, is_drift), 0.9);
  EXPECT_GE(ShareFound("A hundred steps of 0.2%", 60, 100, 1.002, is_drift), 0.5);
}

// The mean log ratio of a chain of unchanged commits, in standard errors of such a chain.
double DriftOfChain(const char* title, const std::string& settings) {
  constexpr int kChains = kRecordedCases;
  const auto following = FromText<v1::Settings>("noise_threshold: 0.05 max_pairs: 100 " + settings);
  Random random(2026);
  double sum = 0;
  double variance = 0;
  for (int i = 0; i < kChains * kCommits; ++i) {
    const auto probe = ProbesOf(SimulateCase(i, 1, following, 50, random)).at("time");
    sum += probe.log_ratio() / kChains;
    variance += std::pow(probe.error(), 2) / kChains;
  }
  fmt::print("{}: {} unchanged commits add up to a log ratio of {:+.2f}, with an error of {:.2f}\n",
             title, kCommits, sum, std::sqrt(variance));
  return sum / std::sqrt(variance);
}

TEST(HistoryQuality, TheWatchersChainHasNoDriftFromStopping) {
  // The mean of 12 chains has a third of the error of one.
  EXPECT_NEAR(DriftOfChain("The watcher", "margin: 0.05 settles_both_ways: true"), 0, 0.75);
  // The same chain shows a bias where there is one.
  EXPECT_LT(DriftOfChain("Stopping once cleared", ""), -1);
}

// A commit's true level, or nothing if it does not build.
using Level = std::function<std::optional<double>(int)>;

Bisection Finish(Bisection bisection, const Level& level, int seed, std::set<int>& built) {
  Random random(seed);
  while (!HasEnded(bisection)) {
    const v1::Submission next = NextComparison(bisection);
    const int base = std::stoi(next.base_ref());
    const int candidate = std::stoi(next.candidate_ref());
    built.insert({base, candidate});
    auto report = FromText<v1::Report>("state: FAILED ending { cause: BROKEN_CODE }");
    if (level(base) && level(candidate)) {
      report = FromText<v1::Report>("state: SUCCEEDED");
      *report.add_cases() =
          SimulateCase(seed, *level(candidate) / *level(base), next.settings(), 1, random);
    }
    Advance(bisection, report);
  }
  return bisection;
}

Bisection Bisect(int commits, const Level& level, int seed, std::set<int>& built,
                 const std::string& more = "") {
  auto bisection = FromText<Bisection>(
      "submission { settings { max_pairs: 100 noise_threshold: 0.05 } }" + more);
  for (int i = 0; i <= commits; ++i) bisection.add_refs(std::to_string(i));
  return Finish(bisection, level, seed, built);
}

TEST(HistoryQuality, BisectionPassesOverARevertedCommitWhereverTheLastingOneIs) {
  for (const int lasting : {2, 7, 10, 14, 16}) {
    const Level level = [&](int commit) {
      return (commit >= 5 && commit < 12 ? 1.6 : 1) * (commit >= lasting ? 1.5 : 1);
    };
    std::set<int> built;
    const Bisection ended = Bisect(16, level, 0, built, "reverts { first: 5 last: 12 }");
    EXPECT_EQ(ended.stage(), Bisection::FOUND);
    EXPECT_EQ(ended.bad(), lasting);
  }
}

TEST(HistoryQuality, TheRestOfAChangeIsSearchedForUntilNoneIsLeft) {
  const Level level = [](int commit) { return (commit >= 2 ? 1.2 : 1) * (commit >= 6 ? 1.5 : 1); };
  std::set<int> built;
  const Bisection first = Bisect(8, level, 0, built);
  EXPECT_EQ(first.bad(), 6);
  EXPECT_NEAR(first.ratio(), 1.5, 0.1);
  const Bisection second = Finish(SearchForTheRest(first).value(), level, 0, built);
  EXPECT_EQ(second.bad(), 2);
  EXPECT_NEAR(second.ratio(), 1.2, 0.1);
  const auto third = SearchForTheRest(second);
  EXPECT_TRUE(!third || Finish(*third, level, 0, built).stage() == Bisection::NO_DIFFERENCE);
}

TEST(HistoryQuality, BisectionFindsAStepAmong64CommitsInFewBuilds) {
  constexpr int kTrials = 300;
  int right = 0;
  int wrong = 0;
  double builds = 0;
  for (int seed = 0; seed < kTrials; ++seed) {
    const int culprit = 1 + seed * 29 % 64;
    std::set<int> built;
    const Bisection ended =
        Bisect(64, [&](int commit) { return commit < culprit ? 1 : 1.15; }, seed, built);
    if (ended.stage() == Bisection::FOUND) ++(ended.bad() == culprit ? right : wrong);
    builds += static_cast<double>(built.size()) / kTrials;
  }
  fmt::print("Bisection: {} of {} right, {} wrong, in {:.1f} builds\n", right, kTrials, wrong,
             builds);
  EXPECT_GE(right, 0.95 * kTrials);
  EXPECT_LE(builds, 10);
}

TEST(HistoryQuality, BisectionMissesNoStepBetweenTheThresholdAndTheMargin) {
  constexpr int kTrials = 60;
  for (const double step : {1.08, 1 / 1.08}) {
    int right = 0;
    int denied = 0;
    for (int seed = 0; seed < kTrials; ++seed) {
      std::set<int> built;
      const Bisection ended =
          Bisect(8, [&](int commit) { return commit < 3 ? 1 : step; }, seed, built);
      right += ended.stage() == Bisection::FOUND && ended.bad() == 3 ? 1 : 0;
      denied += ended.stage() == Bisection::NO_DIFFERENCE ? 1 : 0;
    }
    fmt::print("A step of {:.3f}: {} of {} right, {} denied\n", step, right, kTrials, denied);
    EXPECT_GE(right, 0.9 * kTrials);
    EXPECT_LE(denied, 1);
  }
}

TEST(HistoryQuality, BisectionNamesNoCommitWhereThereIsNone) {
  std::set<int> built;
  EXPECT_EQ(Bisect(64, [](int) { return 1; }, 1, built).stage(), Bisection::NO_DIFFERENCE);
  EXPECT_EQ(built.size(), 2U);
  EXPECT_EQ(Bisect(
                64, [](int commit) { return std::pow(1.003, commit); }, 1, built)
                .stage(),
            Bisection::UNCONFIRMED);

  const auto with_gap = [](int commit) -> std::optional<double> {
    if (commit >= 30 && commit <= 33) return std::nullopt;
    return commit < 32 ? 1 : 1.5;
  };
  const Bisection ended = Bisect(64, with_gap, 1, built);
  EXPECT_EQ(ended.stage(), Bisection::RANGE);
  EXPECT_EQ(std::pair(ended.good(), ended.bad()), std::pair(29, 34));
  EXPECT_EQ(ended.skipped_size(), 4);
}

}  // namespace
}  // namespace bench
