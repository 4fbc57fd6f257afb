#include "analysis/case_judge.h"

#include <gtest/gtest.h>

#include "analysis/rule_3.h"
#include "tests/check.h"

namespace bench {
namespace {

using v1::CaseReport;

TEST(JudgeCase, StatusAndRegressionFollowFromBothSides) {
  const std::vector<std::tuple<std::string, std::string, CaseReport::Status, bool>> rows = {
      {"result: WORKED", "result: FAILED", CaseReport::FAILED, true},
      {"result: ABSENT", "result: FAILED", CaseReport::FAILED, true},
      {"result: FAILED", "result: WORKED", CaseReport::FAILED, false},
      {"result: FAILED", "result: FAILED", CaseReport::FAILED, false},
      {"result: ABSENT", "result: WORKED", CaseReport::NEW, false},
      {"result: UNSUPPORTED", "result: WORKED", CaseReport::NEW, false},
      {"result: WORKED", "result: ABSENT", CaseReport::REMOVED, true},
      {"result: WORKED", "result: UNSUPPORTED", CaseReport::REMOVED, true},
      {"result: UNSUPPORTED", "result: UNSUPPORTED", CaseReport::UNSUPPORTED, false},
      {"result: ABSENT", "result: UNSUPPORTED", CaseReport::UNSUPPORTED, false},
      {"result_hashes: ['a', 'a', 'a', 'a', 'a', 'a']",
       "result_hashes: ['b', 'b', 'b', 'b', 'b', 'b']", CaseReport::MISMATCH, true},
      {"result_hashes: ['a', 'a']", "result_hashes: ['b', 'b']", CaseReport::COMPARED, false},
      {"result_hashes: ['a', 'c']", "result_hashes: 'b'", CaseReport::COMPARED, false},
      {"result_hashes: 'a'", "", CaseReport::COMPARED, false},
  };
  Rule3 rule({FromText<v1::Settings>("noise_threshold: 0.05 max_pairs: 40"), 1});
  rule.Add(rule.AddCase(v1::Case(), 0), PairOfTimings(std::array{1.0}, std::array{1.0}));
  for (const auto& [base, candidate, status, regression] : rows) {
    const std::string text = fmt::format("base {{ {} }} candidate {{ {} }}", base, candidate);
    const CaseReport report = JudgeCase({}, FromText<v1::CaseTrials>(text), rule, 0);
    EXPECT_EQ(report.status(), status) << text;
    EXPECT_EQ(report.regression(), regression) << text;
    // Each of the compared rows has results that do not agree.
    EXPECT_EQ(report.doubt() != CaseReport::NO_DOUBT, status == CaseReport::COMPARED) << text;
    EXPECT_EQ(report.time().has_ratio(), status == CaseReport::COMPARED) << text;
  }
}

struct TypicalStep {
  double ms;
  double cpu_ms;
  double wait_ms;
};

CaseReport JudgeSteps(const TypicalStep& base, const TypicalStep& candidate) {
  Rule3 rule({FromText<v1::Settings>("noise_threshold: 0.05 max_pairs: 40"), 1});
  rule.AddCase(v1::Case(), 0);
  const auto process = [](const TypicalStep& step, int wobble) {
    return fmt::format(
        "samples {{ elapsed_ms: {} metrics {{ key: 'cpu_ms' value: {} }}"
        "metrics {{ key: 'cpu_wait_ms' value: {} }} }}",
        step.ms + 0.01 * wobble, step.cpu_ms, step.wait_ms);
  };
  for (int i = 0; i < 30; ++i) {
    rule.Add(0, FromText<v1::Pair>(fmt::format("base {{ {} }} candidate {{ {} }}",
                                               process(base, i % 2), process(candidate, i % 3))));
  }
  return JudgeCase({}, FromText<v1::CaseTrials>("base {} candidate {}"), rule, 0);
}

TEST(JudgeCase, TimeHasNoVerdictThatAnIdleMachineWouldReverse) {
  const TypicalStep serial{70, 35, 35};
  const TypicalStep parallel{96, 48, 72};
  const std::vector<std::tuple<const char*, TypicalStep, TypicalStep, v1::Verdict>> rows = {
      {"made parallel", serial, parallel, v1::INCONCLUSIVE},
      {"made serial", parallel, serial, v1::INCONCLUSIVE},
      {"made serial, and looks the same", {70, 35, 52}, serial, v1::INCONCLUSIVE},
      {"computes in place of a longer sleep", {50, 1, 0}, serial, v1::INCONCLUSIVE},
      {"made parallel, and far slower", serial, {560, 280, 420}, v1::WORSE},
      {"made serial, and slower even so", parallel, {110, 55, 55}, v1::WORSE},
      {"made parallel, and faster even so", serial, {60, 30, 45}, v1::BETTER},
      {"serial, and slower", serial, {80, 40, 40}, v1::WORSE},
      {"parallel, and slower", parallel, {120, 60, 90}, v1::WORSE},
      {"parallel, and unchanged", parallel, parallel, v1::SAME},
      {"made parallel, on an idle machine", {35, 35, 0}, {24, 48, 0}, v1::BETTER},
  };
  for (const auto& [title, base, candidate, verdict] : rows) {
    SCOPED_TRACE(title);
    const CaseReport judged = JudgeSteps(base, candidate);
    const bool is_open = verdict == v1::INCONCLUSIVE;
    EXPECT_EQ(judged.time().verdict(), verdict);
    EXPECT_EQ(judged.regression(), verdict == v1::WORSE);
    EXPECT_EQ(judged.doubt() == CaseReport::BUSY_MACHINE, is_open);
    EXPECT_EQ(judged.time().low() < 1 && judged.time().high() >= 1.1, is_open);
  }
}

bool Changed(const std::string& name, const std::vector<std::pair<int, int>>& values) {
  CaseSeries series({TimeMeasure()});
  for (const auto& [base, candidate] : values) {
    series.Add(FromText<v1::Pair>(fmt::format(
        "base {{ samples {{ elapsed_ms: 1 metrics {{ key: '{0}' value: {1} }} }} }}"
        "candidate {{ samples {{ elapsed_ms: 1 metrics {{ key: '{0}' value: {2} }} }} }}",
        name, base, candidate)));
  }
  return series.CompareMetrics().at(0).changed();
}

TEST(CompareMetrics, ACounterHasChangedOnlyIfEveryPairShowsIt) {
  EXPECT_TRUE(Changed("files", {{0, 5}, {0, 5}}));
  EXPECT_TRUE(Changed("files", {{3, 2}}));
  EXPECT_FALSE(Changed("files", {{2, 3}, {2, 2}}));
  EXPECT_FALSE(Changed("bytes", {{100, 101}, {99, 103}}));
  EXPECT_TRUE(Changed("bytes", {{1, 9}, {2, 8}, {1, 9}, {2, 8}, {1, 9}, {2, 8}, {1, 9}, {2, 8}}));
  EXPECT_FALSE(Changed("scan_time_ms", {{1, 2}, {1, 2}}));
}

}  // namespace
}  // namespace bench
