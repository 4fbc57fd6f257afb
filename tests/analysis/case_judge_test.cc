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
      {"result_hashes: ['a', 'a']", "result_hashes: 'b'", CaseReport::MISMATCH, true},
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
