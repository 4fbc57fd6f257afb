// Seeded simulations of whole reports. docs/verdicts.md has the figures that they print.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "analysis/rule.h"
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

double Normal(double deviation, Random& random) {
  return std::normal_distribution(0.0, deviation)(random);
}

struct Outcome {
  double alarmed_reports = 0;  // With a `worse` or `better` in any case.
  double worse = 0;            // This and the next are shares of cases.
  double same = 0;
  double mean_pairs = 0;
};

Outcome Simulate(const char* title, const Noise& noise, double slowdown, int reports,
                 int cases = 12, int max_pairs = 40) {
  const Rule rule(0.05, max_pairs, cases);
  Random random(2026);
  Outcome sum;
  for (int report = 0; report < reports; ++report) {
    bool alarmed = false;
    for (int index = 0; index < cases; ++index) {
      CaseSeries series;
      while (!rule.IsFinished(series)) {
        Turns turns = noise(index, series.pairs(), random);
        for (double& timing : turns.candidate) timing *= slowdown;
        series.Add(PairOfTimings(turns.base, turns.candidate));
      }
      const v1::Verdict verdict = rule.Judge(series.time(), series).verdict();
      alarmed |= verdict == v1::WORSE || verdict == v1::BETTER;
      sum.worse += verdict == v1::WORSE ? 1 : 0;
      sum.same += verdict == v1::SAME ? 1 : 0;
      sum.mean_pairs += series.pairs();
    }
    sum.alarmed_reports += alarmed ? 1 : 0;
  }
  const double all = reports * cases;
  fmt::print("{}: {} of {} reports alarmed; {:.1f}% worse, {:.1f}% same; {:.1f} pairs\n", title,
             sum.alarmed_reports, reports, 100 * sum.worse / all, 100 * sum.same / all,
             sum.mean_pairs / all);
  return {sum.alarmed_reports / reports, sum.worse / all, sum.same / all, sum.mean_pairs / all};
}

TEST(VerdictQuality, EqualBuildsRarelyAlarmAndMostlySettle) {
  const Outcome outcome = Simulate("recorded noise", Recorded, 1, 1000);
  EXPECT_LE(outcome.alarmed_reports, 0.01);
  EXPECT_GE(outcome.same, 0.75);
}

TEST(VerdictQuality, TenPercentIsFoundInFewPairs) {
  const Outcome outcome = Simulate("10% slower", Recorded, 1.10, 300);
  EXPECT_GE(outcome.worse, 0.9);
  EXPECT_LE(outcome.mean_pairs, 25);
}

TEST(VerdictQuality, FivePercentIsSeldomCalledTheSame) {
  EXPECT_LE(Simulate("5% slower", Recorded, 1.05, 500).same, 0.05);
  const Noise quiet = Stepwise([](int, Random& random) { return Normal(0.02, random); });
  for (const int max_pairs : {12, 40, 80}) {
    EXPECT_LE(Simulate("5% slower, quiet", quiet, 1.05, 250, 12, max_pairs).same, 0.05)
        << max_pairs;
  }
}

TEST(VerdictQuality, TwoHundredCasesShareOneAllowance) {
  EXPECT_LE(Simulate("200 cases", Recorded, 1, 200, 200).alarmed_reports, 0.01);
}

TEST(VerdictQuality, HeavyTailsRaiseNoAlarm) {
  const Noise noise = Stepwise([](int, Random& random) {
    return std::min(20.0, std::abs(std::cauchy_distribution(0.0, 0.2)(random)));
  });
  EXPECT_LE(Simulate("heavy tails", noise, 1, 500).alarmed_reports, 0.01);
}

TEST(VerdictQuality, DriftRaisesNoAlarm) {
  const Noise noise =
      Stepwise([](int step, Random& random) { return 0.08 * step + Normal(0.1, random); });
  EXPECT_LE(Simulate("drift", noise, 1, 500).alarmed_reports, 0.01);
}

TEST(VerdictQuality, ABusyNeighbourRaisesNoAlarm) {
  bool busy = false;
  const Noise noise = Stepwise([&](int, Random& random) {
    if (random() % 4 == 0) busy = !busy;
    return (busy ? 0.7 : 0) + Normal(0.05, random);
  });
  EXPECT_LE(Simulate("busy neighbour", noise, 1, 500).alarmed_reports, 0.01);
}

TEST(VerdictQuality, TiedValuesRaiseNoAlarm) {
  const Noise noise = [](int, int, Random& random) {
    const auto level = [&] { return random() % 2 == 0 ? 96.0 : 128.0; };
    return Turns{{level()}, {level()}};
  };
  EXPECT_LE(Simulate("tied values", noise, 1, 500).alarmed_reports, 0.01);
}

TEST(VerdictQuality, AHundredQuietCasesStayQuiet) {
  const Noise noise = Stepwise([](int, Random& random) { return Normal(0.03, random); });
  EXPECT_EQ(Simulate("100 cases at 3%", noise, 1, 20, 100).alarmed_reports, 0);
  EXPECT_EQ(Simulate("the same, 30% slower", noise, 1.3, 1, 100).worse, 1);
}

}  // namespace
}  // namespace bench
