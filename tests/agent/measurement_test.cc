#include <gmock/gmock.h>

#include <random>
#include <set>

#include "agent/measure/turns.h"
#include "tests/agent/scripted_harness.h"

namespace bench {
namespace {

using testing::HasSubstr;

HarnessScript Taking(double ms, const std::string& hash = "rows") {
  return [=](const ScriptedStep& step) { return AnswerTo(step, ms, hash); };
}

TEST(Measurement, SidesTakeTurnsInFreshProcesses) {
  ScriptedJob job;
  const v1::CaseReport judged = job.Compare(Taking(1), Taking(1.2));
  EXPECT_EQ(judged.time().verdict(), v1::WORSE);
  EXPECT_NEAR(judged.time().ratio(), 1.2, 1e-9);
  EXPECT_EQ(job.machine.most_timed, 1);
  EXPECT_EQ(job.machine.most_untimed, 2);
  EXPECT_EQ(job.base_processes, judged.pairs());
  EXPECT_EQ(job.candidate_processes, judged.pairs());
}

TEST(Measurement, WhatACheckNeedsIsNoPartOfThePeak) {
  ScriptedJob job;
  job.spec.mutable_settings()->set_max_pairs(1);
  EXPECT_EQ(job.Compare(Taking(1), Taking(1)).memory().candidate(), 2'000'000);
}

TEST(Measurement, TheResultIsThatOfALateStep) {
  const auto goes_wrong = [](const ScriptedStep& step) {
    return AnswerTo(step, 1, step.number == 0 ? "rows" : "stale rows");
  };
  EXPECT_EQ(ScriptedJob().Compare(Taking(1), goes_wrong).status(), v1::CaseReport::MISMATCH);
}

TEST(Measurement, ACandidateThatIsWrongInThreeCallsOfTenIsCaught) {
  std::mt19937_64 random(33);
  const auto sometimes = [&](const ScriptedStep& step) {
    return AnswerTo(step, 1, std::bernoulli_distribution(0.3)(random) ? "other rows" : "rows");
  };
  int caught = 0;
  for (int job = 0; job < 20; ++job)
    caught += ScriptedJob().Compare(Taking(1), sometimes).regression() ? 1 : 0;
  EXPECT_GE(caught, 19);
}

TEST(Measurement, AResultThatGoesWrongOnlyInALongPairIsCaught) {
  const auto late = [](const ScriptedStep& step) {
    return AnswerTo(step, 1, step.process >= 4 && step.number > 8 ? "stale rows" : "rows");
  };
  EXPECT_EQ(ScriptedJob().Compare(Taking(1), late).status(), v1::CaseReport::MISMATCH);
}

TEST(Measurement, EachSideGoesFirstInOneTurnOfTwoAndThePairSharesASeed) {
  ScriptedJob scripted;
  Journal journal;
  const JobContext job{scripted.spec, journal, [] { return false; }};
  std::string steps;
  std::vector<uint32_t> seeds;
  int processes = 0;
  const auto side = [&](char letter) -> StartCase {
    const auto script = [&, letter](const ScriptedStep& step) {
      steps += letter;
      return AnswerTo(step, 1);
    };
    return [&, start = scripted.Starter(job, script, processes)](auto& name, uint32_t seed) {
      seeds.push_back(seed);
      return start(name, seed);
    };
  };
  Must(TakeTurns({side('b'), side('c')}, {.turns = 60}));
  Must(TakeTurns({side('b'), side('c')}, {.turns = 0}));
  std::set<std::string> orders;
  for (size_t start = 0; start < steps.size(); start += 4) orders.insert(steps.substr(start, 4));
  EXPECT_THAT(orders, testing::ElementsAre("bccb", "cbbc"));
  EXPECT_THAT(seeds, testing::ElementsAre(seeds[1], seeds[0], seeds[3], testing::Ne(seeds[0])));
}

TEST(Measurement, EitherSideMayStartFirstAndEachKeepsItsOwnSteps) {
  ScriptedJob scripted;
  Journal journal;
  const JobContext job{scripted.spec, journal, [] { return false; }};
  int bases = 0;
  int candidates = 0;
  int base_first = 0;
  const StartCase start_base = scripted.Starter(job, Taking(1), bases);
  const StartCase base = [&](const std::string& name, uint32_t seed) {
    base_first += bases == candidates ? 1 : 0;
    return start_base(name, seed);
  };
  const StartCase candidate = scripted.Starter(job, Taking(2), candidates);
  constexpr int kPairs = 40;
  for (int pair = 0; pair < kPairs; ++pair) {
    const TakenTurns turns = Must(TakeTurns({base, candidate}, {.warm_up_turns = 1, .turns = 3}));
    ASSERT_EQ(turns.sides[1].steps.size(), 3);
    EXPECT_EQ(turns.sides[1].steps[0].sample.elapsed_ms(), 2);
  }
  EXPECT_GT(base_first, 0);
  EXPECT_LT(base_first, kPairs);
}

// Of steps of 5 ms on two CPUs, whose threads queue for 1 ms. An idle CPU shows as a tick in every
// second step.
double MostWait(bool is_idle) {
  StepCounters counters;
  double most = 0;
  for (int step = 0; step < 10; ++step) {
    const launcher::Usage timed{.cpu_nanoseconds = 5'000'000,
                                .seen_nanoseconds = 5'000'000,
                                .queued_nanoseconds = 1'000'000,
                                .wall_nanoseconds = 5'000'000,
                                .idle_nanoseconds = is_idle && step % 2 == 1 ? 10'000'000 : 0};
    v1::Sample sample;
    sample.set_elapsed_ms(5);
    counters.Add({.timed = timed, .cpus = 2, .machine_cpus = 2}, sample);
    most = std::max(most, sample.metrics().at("cpu_wait_ms"));
  }
  return most;
}

TEST(Measurement, ThreadsThatWaitForEachOtherDoNotMakeAnIdleMachineBusy) {
  EXPECT_EQ(MostWait(/*is_idle=*/true), 0);
  EXPECT_GT(MostWait(/*is_idle=*/false), 0.5);
}

TEST(Measurement, TheOtherSidesWarmUpDoesNotMakeAnIdleMachineBusy) {
  const auto usage = [](int64_t wall, int64_t idle) {
    return launcher::Usage{.cpu_nanoseconds = wall,
                           .seen_nanoseconds = wall,
                           .queued_nanoseconds = wall / 2,
                           .wall_nanoseconds = wall,
                           .idle_nanoseconds = idle};
  };
  const auto wait_ms = [&](int64_t idle_in_step) {
    ScriptedJob job;
    job.machine.usage_of_warm_up = usage(200'000'000, 0);
    job.machine.usage_of_step = usage(20'000'000, idle_in_step);
    const v1::CaseReport judged = job.Compare(Taking(20), Taking(20));
    return std::ranges::find(judged.metrics(), "cpu_wait_ms", &v1::Metric::name)->candidate();
  };
  EXPECT_EQ(wait_ms(/*idle_in_step=*/20'000'000), 0);
  EXPECT_GT(wait_ms(/*idle_in_step=*/0), 2);
}

TEST(Measurement, TheWarmUpAndLogTextDoNotCount) {
  const auto slow_start = [](const ScriptedStep& step) {
    return std::vector<std::string>{"loading", AnswerTo(step, step.number == 0 ? 19 : 1)[0]};
  };
  ScriptedJob job;
  const v1::CaseReport judged = job.Compare(Taking(1), slow_start);
  EXPECT_EQ(judged.time().verdict(), v1::SAME);
  EXPECT_EQ(judged.time().candidate(), 1);
}

TEST(Measurement, ADifferentResultIsNotTimed) {
  ScriptedJob job;
  const v1::CaseReport judged = job.Compare(Taking(1), Taking(1, "other rows"));
  EXPECT_EQ(judged.status(), v1::CaseReport::MISMATCH);
  EXPECT_EQ(judged.pairs(), 0);
}

TEST(Measurement, ABaseThatDisagreesWithItselfProvesNoMismatch) {
  const auto unstable = [](const ScriptedStep& step) {
    return AnswerTo(step, 1, step.process == 3 ? "b" : "a");
  };
  ScriptedJob job;
  EXPECT_EQ(job.Compare(unstable, Taking(1, "b")).status(), v1::CaseReport::COMPARED);
}

TEST(Measurement, EachWayToFailIsNamedAndBlamedOnItsSide) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> rows = {
      {{}, "SIGABRT"},
      {{"still thinking"}, "timed out"},
      {{R"({"elapsed_ms": 0})"}, "no time above zero"},
      {{R"({"elapsed_ms": 3e9})"}, "by the wall clock"},
      {{R"({"elapsed_ms": 1})", R"({"elapsed_ms": 1})"}, "more answers"}};
  for (const auto& row : rows) {
    const auto broken = [&](const ScriptedStep& step) {
      return step.is_check ? AnswerTo(step, 1) : row.first;
    };
    const v1::CaseReport of_candidate = ScriptedJob().Compare(Taking(1), broken);
    EXPECT_EQ(of_candidate.status(), v1::CaseReport::FAILED);
    EXPECT_THAT(of_candidate.message(), HasSubstr(row.second));
    EXPECT_TRUE(of_candidate.regression());
    EXPECT_FALSE(ScriptedJob().Compare(broken, Taking(1)).regression());
  }
}

// Those of its processes that `crashes` picks do so at their second step, or in their check.
HarnessScript Flaky(double ms, const std::function<bool(int process)>& crashes) {
  return [=](const ScriptedStep& step) {
    return crashes(step.process) && (step.is_check || step.number == 1) ? std::vector<std::string>()
                                                                        : AnswerTo(step, ms);
  };
}

TEST(Measurement, ACrashIsCountedAndItsPairTakenAgain) {
  const v1::CaseReport equal =
      ScriptedJob().Compare(Flaky(1, [](int process) { return process == 3; }),
                            Flaky(1, [](int process) { return process == 0; }));
  EXPECT_EQ(equal.time().verdict(), v1::SAME);
  EXPECT_FALSE(equal.regression());
  EXPECT_EQ(std::pair(equal.failures().base(), equal.failures().candidate()), std::pair(1, 1));
  EXPECT_EQ(equal.failures().tries(), equal.pairs() + 2);

  const auto flaky_base = Flaky(1, [](int process) { return process == 2; });
  EXPECT_EQ(ScriptedJob().Compare(flaky_base, Taking(2)).time().verdict(), v1::WORSE);
}

TEST(Measurement, ACandidateThatAlwaysFailsIsBlamedWithinAFewTries) {
  ScriptedJob job;
  const auto flaky_base = Flaky(1, [](int process) { return process == 1; });
  EXPECT_TRUE(job.Compare(flaky_base, Flaky(1, [](int) { return true; })).regression());
  EXPECT_EQ(job.candidate_processes, 6);
}

TEST(Measurement, ACandidateThatOftenFailsIsFollowedUntilThatIsSure) {
  const v1::CaseReport judged =
      ScriptedJob().Compare(Taking(1), Flaky(1, [](int process) { return process % 3 == 2; }));
  EXPECT_TRUE(judged.regression());
  EXPECT_THAT(judged.message(), HasSubstr("failed in 12 of 36 tries, and the base in 0"));
}

TEST(Measurement, SidesThatNeverWorkTogetherEndTheCaseWithoutBlame) {
  const v1::CaseReport judged =
      ScriptedJob().Compare(Flaky(1, [](int process) { return process % 2 == 0; }),
                            Flaky(1, [](int process) { return process % 2 == 1; }));
  EXPECT_EQ(judged.status(), v1::CaseReport::FAILED);
  EXPECT_FALSE(judged.regression());
}

TEST(Measurement, WhatTheCodePrintsSpoilsNoAnswer) {
  for (const std::string noise :
       {"{}", R"({"level": "info", "elapsed_ms": 9})", R"(took {"elapsed_ms": 9})",
        R"({"elapsed_ms": oops)", R"({"unsupported": 3, "count": 1})"}) {
    const auto chatty = [&](const ScriptedStep& step) {
      return std::vector{noise, AnswerTo(step, 1)[0], noise};
    };
    const v1::CaseReport judged = ScriptedJob().Compare(Taking(1), chatty);
    EXPECT_EQ(judged.time().verdict(), v1::SAME) << noise << judged.message();
    EXPECT_EQ(ScriptedJob().Compare(Taking(1, "other rows"), chatty).status(),
              v1::CaseReport::MISMATCH)
        << noise;
  }
  const auto unended = [](const ScriptedStep& step) {
    return std::vector{"50%... " + AnswerTo(step, 1)[0]};
  };
  EXPECT_EQ(ScriptedJob().Compare(Taking(1), unended).time().verdict(), v1::SAME);
}

TEST(Measurement, AHarnessMayAddKeysAndGiveNoHash) {
  const auto terse = [](const ScriptedStep& step) {
    return std::vector<std::string>{step.is_check ? "{}" : R"({"elapsed_ms": 1, "note": "mine"})"};
  };
  EXPECT_EQ(ScriptedJob().Compare(terse, terse).time().verdict(), v1::SAME);
}

}  // namespace
}  // namespace bench
