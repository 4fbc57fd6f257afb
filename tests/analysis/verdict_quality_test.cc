// Seeded simulations of whole reports. docs/statistics.md has the figures that they print.
#include <gtest/gtest.h>

#include "tests/analysis/simulated_job.h"

namespace bench {
namespace {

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

Noise FromRecording(const std::string& name) {
  return [rounds = &Recording(name)](int case_index, int /*round*/, Random& random) {
    return DrawRound(*rounds, case_index, random);
  };
}

constexpr std::array kRecordings = {"same-build", "all-cases", "all-cases-one-cpu"};

double Normal(double deviation, Random& random) {
  return std::normal_distribution(0.0, deviation)(random);
}

double HeavyTail(int /*step*/, Random& random) {
  return std::min(20.0, std::abs(std::cauchy_distribution(0.0, 0.2)(random)));
}

// Shares, but for the last.
struct Rates {
  double alarmed_reports = 0;  // With a `worse`, a `better` or a blame in any case, at any stop.
  double clear_reports = 0;
  double overall_misses = 0;  // Of reports whose `overall` leaves out "no change".
  double worse = 0;           // The rest is of the changed cases.
  double cleared = 0;
  double same = 0;
  double log_ratio = 0;
  double pairs = 0;
};

Rates Simulate(const std::string& title, const Scenario& scenario) {
  Random random(2026);
  Rates rates;
  const double of_report = 1.0 / scenario.reports;
  const double of_case = of_report / scenario.changed_cases;
  const auto alarms = [](const v1::CaseReport& judged) {
    return judged.regression() || HasVerdict(judged, v1::BETTER);
  };
  for (int number = 0; number < scenario.reports; ++number) {
    SimulatedJob job(scenario, random);
    bool has_alarmed = false;
    v1::Report report;
    for (int stops = scenario.stops; stops >= 0; --stops) {
      report =
          job.Measure(stops > 0 ? static_cast<double>(1 + random() % (4UL * scenario.cases)) : 1e9);
      has_alarmed |= std::ranges::any_of(report.cases(), alarms);
    }
    const v1::Estimate overall = OverallOf(report).value_or(v1::Estimate());
    if (has_alarmed) rates.alarmed_reports += of_report;
    if (OutcomeOf(report) == Outcome::kClear) rates.clear_reports += of_report;
    if (overall.low() > 1 || overall.high() < 1) rates.overall_misses += of_report;
    for (int index = 0; const v1::CaseReport& judged : report.cases()) {
      if (!job.IsChanged(index++)) continue;
      if (judged.regression()) rates.worse += of_case;
      if (IsCleared(judged)) rates.cleared += of_case;
      if (judged.time().verdict() == v1::SAME) rates.same += of_case;
      if (judged.time().has_ratio()) rates.log_ratio += of_case * std::log(judged.time().ratio());
      rates.pairs += of_case * judged.pairs();
    }
  }
  fmt::print(
      "{}, {} of {} cases: of {} reports {:.0f} alarmed and {:.0f} clear; {:.1f}% worse, {:.1f}% "
      "cleared, {:.1f}% same; {:+.2f}% in {:.1f} pairs\n",
      title, scenario.changed_cases, scenario.cases, scenario.reports,
      rates.alarmed_reports / of_report, rates.clear_reports / of_report, 100 * rates.worse,
      100 * rates.cleared, 100 * rates.same, 100 * std::expm1(rates.log_ratio), rates.pairs);
  return rates;
}

Rates ExpectNoAlarm(const std::string& title, const Scenario& scenario) {
  const Rates rates = Simulate(title, scenario);
  EXPECT_LE(rates.alarmed_reports, 0.01 + 1e-9) << title;
  return rates;
}

double WobblingCost(Random& random) { return 100 * std::exp(Normal(0.03, random)); }

// With flaky processes, a wobbling cost and rare stalls on both sides.
Scenario Awkward(Scenario scenario) {
  scenario.crashes = 0.05;
  scenario.stalls = 0.01;
  scenario.cost = WobblingCost;
  return scenario;
}

TEST(VerdictQuality, EqualBuildsRarelyAlarmThoughStoppedAndContinued) {
  for (const std::string name : kRecordings) {
    for (const auto& [cases, reports] : {std::pair{1, 2000}, {12, 500}, {86, 200}, {200, 100}}) {
      const Rates rates = ExpectNoAlarm(
          name, {.noise = FromRecording(name), .reports = reports, .cases = cases, .stops = 3});
      EXPECT_GE(rates.cleared, 0.95);
    }
    ExpectNoAlarm(name + ", awkward",
                  Awkward({.noise = FromRecording(name), .reports = 400, .stops = 3}));
  }
}

TEST(VerdictQuality, AnUnchangedCaseIsSoonCleared) {
  const Rates rates = ExpectNoAlarm("same-build", {.reports = 500});
  EXPECT_LE(rates.pairs, 15);
  EXPECT_GE(rates.clear_reports, 0.95);
  EXPECT_LE(rates.overall_misses, 0.06);
  EXPECT_LE(Simulate("same-build", {.reports = 100, .cases = 86}).overall_misses, 0.06);
}

TEST(VerdictQuality, TenPercentIsFoundAndSeldomCleared) {
  const auto expect_found = [](const std::string& title, const Scenario& scenario) {
    const Rates rates = Simulate("10% slower, " + title, scenario);
    EXPECT_GE(rates.worse, 0.9) << title;
    EXPECT_LE(rates.cleared, 0.05) << title;
  };
  for (const std::string name : kRecordings) {
    const Noise noise = FromRecording(name);
    expect_found(name, {noise, 1.1, /*reports=*/500, /*cases=*/1});
    expect_found(name, {noise, 1.1, 10, 86});
    expect_found(name, {noise, 1.1, 100, 200, /*changed_cases=*/2});
    expect_found(name + ", awkward", Awkward({noise, 1.1, 300, 12, 1}));
  }
  const auto heavy = [](int, Random& random) {
    return 0.04 * std::student_t_distribution(2.0)(random);
  };
  expect_found("heavy tails", {Stepwise(heavy), 1.1, 300, 12, 1});
  EXPECT_LE(Simulate("10% slower, stopped", {.slowdown = 1.1, .reports = 100, .stops = 3}).cleared,
            0.05);
}

TEST(VerdictQuality, ADoublingIsFoundInAFewPairs) {
  for (const std::string name : kRecordings) {
    for (const auto& [changed, reports] : {std::pair{1, 200}, {86, 10}}) {
      const Rates rates =
          Simulate("doubled, " + name, {FromRecording(name), 2, reports, 86, changed});
      EXPECT_GE(rates.worse, 0.99);
      EXPECT_LE(rates.pairs, name == "all-cases" ? 7 : 5.5);
    }
  }
}

TEST(VerdictQuality, AChangeAtABoundIsSeldomPutWithinIt) {
  const Noise quiet = Stepwise([](int, Random& random) { return Normal(0.02, random); });
  for (const Noise& noise : {Noise(Recorded), quiet}) {
    const Scenario at_threshold{
        .noise = noise, .slowdown = 1.05, .reports = 100, .settings = "settles_both_ways: true"};
    EXPECT_LE(Simulate("5% slower", at_threshold).same, 0.05);
    const Scenario at_margin{
        .noise = noise, .slowdown = 1.05, .reports = 100, .settings = "margin: 0.05"};
    EXPECT_LE(Simulate("5% slower, at a margin of 5%", at_margin).cleared, 0.05);
  }
}

TEST(VerdictQuality, StoppingBiasesNoRatioThatIsSettledBothWays) {
  for (const double slowdown : {1.0, 1.02}) {
    const Scenario watched{
        .slowdown = slowdown, .reports = 500, .settings = "margin: 0.05 settles_both_ways: true"};
    EXPECT_NEAR(Simulate("watched", watched).log_ratio, std::log(slowdown),
                slowdown == 1 ? 0.0006 : 0.004);
  }
}

TEST(VerdictQuality, StallsOnOneSideAreFound) {
  const Rates rates = Simulate("1 step in 10 stalls", {.reports = 100, .candidate_stalls = 0.1});
  EXPECT_GE(rates.worse, 0.95);
  EXPECT_LE(rates.cleared, 0.01);
  ExpectNoAlarm("stalls on both sides", {.reports = 200, .stalls = 0.1});
}

TEST(VerdictQuality, ACandidateThatOftenCrashesIsSeldomCleared) {
  const Rates rates =
      Simulate("3 processes in 10 crash", {.reports = 50, .candidate_crashes = 0.3});
  EXPECT_GE(rates.worse, 0.85);
}

TEST(VerdictQuality, CostsShareTheAllowanceAndAreWaitedFor) {
  const Noise none = ByProcess([](int, Random&) { return 0; });
  for (const auto& [few, many] : {std::pair{10, 11}, {0, 1}}) {
    const auto either = [few, many](Random& random) { return Happens(0.5, random) ? few : many; };
    ExpectNoAlarm("costs that flip",
                  {.noise = none, .reports = 300, .cases = 40, .max_pairs = 40, .cost = either});
  }
  for (const double ratio : {2.0, 1.1}) {
    const Scenario scenario{
        .noise = none, .reports = 50, .cost = WobblingCost, .cost_ratio = ratio};
    EXPECT_GE(Simulate("a wobbling cost rises", scenario).worse, 0.95) << ratio;
  }
}

TEST(VerdictQuality, HeavyTailsRaiseNoAlarm) {
  ExpectNoAlarm("heavy tails", {.noise = Stepwise(HeavyTail), .reports = 300, .stops = 3});
  ExpectNoAlarm("heavy tails",
                {.noise = ByProcess(HeavyTail), .reports = 3000, .cases = 1, .stops = 3});
}

// Too much noise for the threshold to stop a false alarm, so only the allowance does.
TEST(VerdictQuality, WideNoiseRaisesNoAlarm) {
  const Noise wide = ByProcess([](int, Random& random) { return Normal(0.2, random); });
  ExpectNoAlarm("wide noise", {.noise = wide, .reports = 4000, .cases = 1});
}

// The worst for the bet on size.
TEST(VerdictQuality, ProcessesOfTwoSpeedsRaiseNoAlarm) {
  const auto two_speeds = [](int of_every) {
    return ByProcess([=](int index, Random& random) {
      return (index % of_every == 0 && Happens(0.5, random) ? 0.7 : 0) + Normal(0.02, random);
    });
  };
  ExpectNoAlarm("two speeds",
                {.noise = two_speeds(1), .reports = 4000, .cases = 1, .max_pairs = 40});
  ExpectNoAlarm("two speeds in a quarter",
                {.noise = two_speeds(4), .reports = 1500, .max_pairs = 20});
  for (const int parts : {1, 4}) {
    ExpectNoAlarm(
        "two speeds",
        {.noise = two_speeds(1), .reports = 1000, .cases = 24, .max_pairs = 12, .parts = parts});
  }
}

TEST(VerdictQuality, DriftRaisesNoAlarm) {
  const auto drifting = [](int step, Random& random) { return 0.08 * step + Normal(0.1, random); };
  ExpectNoAlarm("drift", {.noise = Stepwise(drifting), .reports = 300});
}

TEST(VerdictQuality, ABusyNeighbourRaisesNoAlarm) {
  bool busy = false;
  const Noise noise = Stepwise([&](int, Random& random) {
    if (random() % 4 == 0) busy = !busy;
    return (busy ? 0.7 : 0) + Normal(0.05, random);
  });
  ExpectNoAlarm("busy neighbour", {.noise = noise, .reports = 300});
}

TEST(VerdictQuality, TiedValuesRaiseNoAlarm) {
  const Noise tied = ByProcess([](int, Random& random) { return Happens(0.5, random) ? 0.29 : 0; });
  ExpectNoAlarm("tied values", {.noise = tied, .max_pairs = 40});
}

}  // namespace
}  // namespace bench
