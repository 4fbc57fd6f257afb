// Seeded simulations of whole reports. docs/verdicts.md has the figures that they print.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "analysis/case_judge.h"
#include "analysis/failure_tally.h"
#include "analysis/schedule.h"
#include "tests/analysis/recorded_noise.h"

namespace bench {
namespace {

// Draws pair number `round` of a case, with both sides equal.
using Noise = std::function<Turns(int case_index, int round, Random&)>;

// Five turns in random order. `log_time` gives the next step's, from the steps taken so far.
Noise Stepwise(const std::function<double(int step, Random&)>& log_time) {
  return [=](int /*case_index*/, int round, Random& random) {
    Turns turns;
    for (int step = round * 10; step < round * 10 + 10; step += 2) {
      turns.base.push_back(std::exp(log_time(step, random)));
      turns.candidate.push_back(std::exp(log_time(step + 1, random)));
      if (random() % 2 == 0) std::swap(turns.base.back(), turns.candidate.back());
    }
    return turns;
  };
}

// All steps of a process share its luck.
Noise ByProcess(const std::function<double(int case_index, Random&)>& log_time) {
  return [=](int case_index, int /*round*/, Random& random) {
    return Turns{{std::exp(log_time(case_index, random))},
                 {std::exp(log_time(case_index, random))}};
  };
}

double Normal(double deviation, Random& random) {
  return std::normal_distribution(0.0, deviation)(random);
}

bool Happens(double chance, Random& random) {
  return chance > 0 && std::bernoulli_distribution(chance)(random);
}

struct Scenario {
  Noise noise = Recorded;
  double slowdown = 1;
  int reports = 500;
  int cases = 12;
  int changed_cases = cases;  // The first so many get the slowdown, the stalls and the cost.
  int max_pairs = 40;
  int parts = 1;
  double crashes = 0;           // The chance for each process.
  double stalls = 0;            // The chance that a step of either side takes 11 times as long.
  double candidate_stalls = 0;  // The same, for the candidate alone.
  std::function<double(Random&)> cost;  // Of a process.
  double cost_ratio = 1;
};

struct Outcome {
  double alarmed_reports = 0;  // With a `worse`, a `better` or a blame in any case.
  double worse = 0;            // The rest is of the changed cases.
  double same = 0;
  double mean_pairs = 0;
};

v1::Pair DrawPair(const Scenario& scenario, int index, int round, bool is_long, Random& random) {
  const bool is_changed = index < scenario.changed_cases;
  const Turns first = scenario.noise(index, round, random);
  Turns turns = first;
  // In the recording, nearly all noise is the steps' own, so a long pair is like several short
  // ones. Noise with one value for a process is its luck, which more steps don't change.
  while (is_long && turns.base.size() < 20) {
    const bool is_luck = first.base.size() == 1;
    const Turns more = is_luck ? first : scenario.noise(index, round, random);
    turns.base.insert(turns.base.end(), more.base.begin(), more.base.end());
    turns.candidate.insert(turns.candidate.end(), more.candidate.begin(), more.candidate.end());
  }
  for (double& timing : turns.base) timing *= Happens(scenario.stalls, random) ? 11 : 1;
  for (double& timing : turns.candidate) {
    timing *=
        Happens(scenario.stalls + (is_changed ? scenario.candidate_stalls : 0), random) ? 11 : 1;
    timing *= is_changed ? scenario.slowdown : 1;
  }
  v1::Pair pair = PairOfTimings(turns.base, turns.candidate);
  if (!scenario.cost) return pair;
  (*pair.mutable_base()->mutable_samples(0)->mutable_metrics())["files"] = scenario.cost(random);
  (*pair.mutable_candidate()->mutable_samples(0)->mutable_metrics())["files"] =
      scenario.cost(random) * (is_changed ? scenario.cost_ratio : 1);
  return pair;
}

// In the agent's order. Each part has a rule and a schedule of its own.
void SimulatePart(const Scenario& scenario, int part, Random& random,
                  std::vector<v1::CaseReport>& reports) {
  const auto rule = Rule::Create(kNewestRule, {0.05, scenario.max_pairs, scenario.cases});
  v1::Case listed;
  if (scenario.cost) listed.add_costs("files");
  const size_t cases = (scenario.cases - part + scenario.parts - 1) / scenario.parts;
  const auto place_of = [&](size_t own) { return static_cast<int>(own) * scenario.parts + part; };
  Schedule schedule(*rule, std::vector(cases, listed), 1e9, /*to_settle=*/true);
  std::vector<FailureTally> tallies(cases, FailureTally(*rule));
  std::vector<v1::CaseTrials> trials(cases);
  const auto draw_trial = [&] {
    v1::Trial trial;
    if (Happens(scenario.crashes, random)) trial.set_result(v1::Trial::FAILED);
    return trial;
  };
  while (const std::optional<size_t> next = schedule.Next()) {
    const size_t own = *next;
    const auto outcome =
        tallies[own].Take(draw_trial(), draw_trial(), /*timed_out=*/false, trials[own]);
    if (outcome == FailureTally::Outcome::kGiveUp) schedule.Drop(own);
    if (outcome != FailureTally::Outcome::kWorked) continue;
    const bool is_long = rule->WantsLongPair(schedule.Series(own));
    schedule.Record(own, DrawPair(scenario, place_of(own), schedule.Pairs(own), is_long, random), 1,
                    SeemsToFailMore(trials[own].failures()));
  }
  for (size_t own = 0; own < cases; ++own)
    reports[place_of(own)] = JudgeCase(listed, trials[own], schedule.Series(own), *rule);
}

std::vector<v1::CaseReport> SimulateReport(const Scenario& scenario, Random& random) {
  std::vector<v1::CaseReport> reports(scenario.cases);
  for (int part = 0; part < scenario.parts; ++part) SimulatePart(scenario, part, random, reports);
  return reports;
}

Outcome Simulate(const char* title, const Scenario& scenario) {
  Random random(2026);
  Outcome sum;
  for (int report = 0; report < scenario.reports; ++report) {
    const std::vector<v1::CaseReport> cases = SimulateReport(scenario, random);
    const auto alarms = [](const v1::CaseReport& judged) {
      return judged.regression() || HasVerdict(judged, v1::BETTER);
    };
    sum.alarmed_reports += std::ranges::any_of(cases, alarms) ? 1 : 0;
    for (const v1::CaseReport& judged : std::span(cases).first(scenario.changed_cases)) {
      sum.worse += judged.regression() ? 1 : 0;
      sum.same += judged.time().verdict() == v1::SAME ? 1 : 0;
      sum.mean_pairs += judged.pairs();
    }
  }
  const double all = scenario.reports * scenario.changed_cases;
  fmt::print("{}: {} of {} reports alarmed; {:.1f}% worse, {:.1f}% same; {:.1f} pairs\n", title,
             sum.alarmed_reports, scenario.reports, 100 * sum.worse / all, 100 * sum.same / all,
             sum.mean_pairs / all);
  return {sum.alarmed_reports / scenario.reports, sum.worse / all, sum.same / all,
          sum.mean_pairs / all};
}

void ExpectNoAlarm(const char* title, const Scenario& scenario) {
  EXPECT_LE(Simulate(title, scenario).alarmed_reports, 0.01) << title;
}

double WobblingCost(Random& random) { return 100 * std::exp(Normal(0.03, random)); }

// The recorded noise, with flaky processes, a wobbling cost and rare stalls on both sides.
Scenario Awkward(double slowdown, int reports) {
  return {.slowdown = slowdown,
          .reports = reports,
          .crashes = 0.05,
          .stalls = 0.01,
          .cost = WobblingCost};
}

TEST(VerdictQuality, EqualBuildsRarelyAlarmAndMostlySettle) {
  for (const auto& [title, scenario] : {std::pair{"recorded noise", Scenario{.reports = 1000}},
                                        {"awkward work", Awkward(1, 1000)}}) {
    const Outcome outcome = Simulate(title, scenario);
    EXPECT_LE(outcome.alarmed_reports, 0.01);
    EXPECT_GE(outcome.same, 0.7);
  }
}

TEST(VerdictQuality, TenPercentIsFoundInFewPairs) {
  for (const auto& [title, scenario] :
       {std::pair{"10% slower", Scenario{.slowdown = 1.1, .reports = 300}},
        {"10% slower, awkward", Awkward(1.1, 300)}}) {
    const Outcome outcome = Simulate(title, scenario);
    EXPECT_GE(outcome.worse, 0.9);
    EXPECT_LE(outcome.mean_pairs, 25);
  }
}

TEST(VerdictQuality, ADoublingIsFoundInAFewPairs) {
  for (const int cases : {1, 12, 50}) {
    const std::string title = fmt::format("all of {} doubled", cases);
    const Outcome outcome =
        Simulate(title.c_str(), {.slowdown = 2, .reports = 100, .cases = cases});
    EXPECT_EQ(outcome.worse, 1);
    EXPECT_LE(outcome.mean_pairs, cases <= 12 ? 5 : 8);
  }
  EXPECT_LE(
      Simulate("1 of 12 doubled", {.slowdown = 2, .reports = 100, .changed_cases = 1}).mean_pairs,
      5);
}

TEST(VerdictQuality, FivePercentIsSeldomCalledTheSame) {
  EXPECT_LE(Simulate("5% slower", {.slowdown = 1.05, .reports = 250}).same, 0.05);
  const Noise quiet = Stepwise([](int, Random& random) { return Normal(0.02, random); });
  for (const int max_pairs : {12, 40, 80}) {
    const Scenario scenario{
        .noise = quiet, .slowdown = 1.05, .reports = 150, .max_pairs = max_pairs};
    EXPECT_LE(Simulate("5% slower, quiet", scenario).same, 0.05) << max_pairs;
  }
}

TEST(VerdictQuality, StallsOnOneSideAreFound) {
  const Outcome outcome =
      Simulate("every tenth step stalls", {.reports = 50, .candidate_stalls = 0.1});
  EXPECT_GE(outcome.worse, 0.95);
  EXPECT_LE(outcome.same, 0.005);
  ExpectNoAlarm("stalls on both sides", {.reports = 300, .stalls = 0.1});
}

TEST(VerdictQuality, CostsShareTheAllowanceAndAreWaitedFor) {
  const Noise none = ByProcess([](int, Random&) { return 0; });
  for (const auto& [few, many] : {std::pair{10, 11}, {0, 1}}) {
    const auto either = [few, many](Random& random) { return Happens(0.5, random) ? few : many; };
    ExpectNoAlarm("40 costs that flip",
                  {.noise = none, .reports = 200, .cases = 40, .cost = either});
  }
  for (const double ratio : {2.0, 1.1}) {
    const Scenario scenario{
        .noise = none, .reports = 50, .cost = WobblingCost, .cost_ratio = ratio};
    EXPECT_GE(Simulate("a wobbling cost rises", scenario).worse, 0.95) << ratio;
  }
}

TEST(VerdictQuality, TwoHundredCasesShareOneAllowance) {
  ExpectNoAlarm("200 cases", {.reports = 100, .cases = 200});
}

TEST(VerdictQuality, HeavyTailsRaiseNoAlarm) {
  const auto heavy = [](int, Random& random) {
    return std::min(20.0, std::abs(std::cauchy_distribution(0.0, 0.2)(random)));
  };
  ExpectNoAlarm("heavy tails", {.noise = Stepwise(heavy)});
  ExpectNoAlarm("heavy tails, one case", {.noise = ByProcess(heavy), .reports = 3000, .cases = 1});
}

// The worst for the allowance: too much noise for the threshold to stop a false alarm, and too
// little for a case to be given up.
TEST(VerdictQuality, WideNoiseRaisesNoAlarm) {
  const Noise wide = ByProcess([](int, Random& random) { return Normal(0.14, random); });
  for (const int max_pairs : {10, 26, 40, 80})
    ExpectNoAlarm("wide noise, one case",
                  {.noise = wide, .reports = 4000, .cases = 1, .max_pairs = max_pairs});
}

// The worst for plain changes.
TEST(VerdictQuality, ProcessesOfTwoSpeedsRaiseNoAlarm) {
  const auto two_speeds = [](int wild_cases) {
    return ByProcess([=](int index, Random& random) {
      return (index < wild_cases && Happens(0.5, random) ? 0.7 : 0) + Normal(0.02, random);
    });
  };
  ExpectNoAlarm("two speeds, one case", {.noise = two_speeds(1), .reports = 4000, .cases = 1});
  ExpectNoAlarm("two speeds, 3 of 12 cases", {.noise = two_speeds(3), .reports = 1500});
  // A case that looks worse goes on at once, before the others have shown their noise.
  for (const int parts : {1, 4})
    ExpectNoAlarm(
        "two speeds, all 24 cases",
        {.noise = two_speeds(24), .reports = 600, .cases = 24, .max_pairs = 12, .parts = parts});
}

TEST(VerdictQuality, DriftRaisesNoAlarm) {
  ExpectNoAlarm(
      "drift",
      {Stepwise([](int step, Random& random) { return 0.08 * step + Normal(0.1, random); })});
}

TEST(VerdictQuality, ABusyNeighbourRaisesNoAlarm) {
  bool busy = false;
  const Noise noise = Stepwise([&](int, Random& random) {
    if (random() % 4 == 0) busy = !busy;
    return (busy ? 0.7 : 0) + Normal(0.05, random);
  });
  ExpectNoAlarm("busy neighbour", {noise});
}

TEST(VerdictQuality, TiedValuesRaiseNoAlarm) {
  ExpectNoAlarm("tied values",
                {ByProcess([](int, Random& random) { return Happens(0.5, random) ? 0.29 : 0; })});
}

TEST(VerdictQuality, AHundredQuietCasesStayQuiet) {
  const Noise noise = Stepwise([](int, Random& random) { return Normal(0.03, random); });
  EXPECT_EQ(Simulate("100 cases at 3%", {noise, 1, 20, 100}).alarmed_reports, 0);
  EXPECT_EQ(Simulate("the same, 30% slower", {noise, 1.3, 1, 100}).worse, 1);
}

}  // namespace
}  // namespace bench
