#include <gmock/gmock.h>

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
  EXPECT_EQ(job.machine.most_running, 1);
  EXPECT_EQ(job.base_processes, 1 + judged.pairs());
  EXPECT_EQ(job.candidate_processes, 1 + judged.pairs());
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
    return AnswerTo(step, 1, step.process == 5 ? "b" : "a");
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

}  // namespace
}  // namespace bench
