#include "analysis/outcome.h"

#include <gtest/gtest.h>

#include "tests/check.h"

namespace bench {
namespace {

constexpr const char* kClearedCase = "cases { status: COMPARED time { verdict: CLEARED } } ";
constexpr const char* kRegressedCase = "cases { status: MISMATCH regression: true } ";

Outcome OutcomeWith(const std::string& text, const Tolerance& tolerance = {}) {
  auto report = FromText<v1::Report>("state: SUCCEEDED");
  report.MergeFrom(FromText<v1::Report>(text));
  return OutcomeOf(report, tolerance);
}

TEST(Outcome, OneCaseThatIsNotClearedKeepsAReportFromPassing) {
  for (const std::string open :
       {"status: PENDING", "status: FAILED", "status: INCOMPARABLE", "status: COMPARED time {}",
        "status: COMPARED time { verdict: SAME } memory {}",
        "status: COMPARED time { verdict: SAME } metrics { name: 'a' verdict: INCONCLUSIVE }",
        "status: COMPARED time { verdict: SAME } doubt: VARYING_RESULTS",
        "status: COMPARED time { verdict: SAME } failures { tries: 9 candidate: 2 }"}) {
    const std::string cases = kClearedCase + ("cases { " + open + " } ");
    EXPECT_EQ(OutcomeWith(cases), Outcome::kIncomplete) << open;
    EXPECT_EQ(OutcomeWith(cases, {.open_cases = 1}), Outcome::kClear) << open;
    EXPECT_EQ(OutcomeWith(cases + kRegressedCase, {.open_cases = 1}), Outcome::kRegressed) << open;
    EXPECT_EQ(OutcomeWith(cases + kRegressedCase, {.regressions = 1}), Outcome::kIncomplete)
        << open;
  }
}

TEST(Outcome, OnlyCasesThatBothSidesOfferCountAndThereMustBeOne) {
  const std::string one_sided = "cases { status: NEW } cases { status: UNSUPPORTED } ";
  EXPECT_EQ(OutcomeWith(one_sided + kClearedCase), Outcome::kClear);
  EXPECT_EQ(OutcomeWith(one_sided, {.open_cases = 9}), Outcome::kIncomplete);
  EXPECT_EQ(OutcomeWith("spec { is_unaffected: true }"), Outcome::kClear);
}

TEST(Outcome, AJobThatHasNotSucceededCanRegressButNotPass) {
  for (const std::string state : {"state: RUNNING ", "state: CANCELLED "}) {
    EXPECT_EQ(OutcomeWith(state + kClearedCase), Outcome::kIncomplete);
    EXPECT_EQ(OutcomeWith(state + kRegressedCase), Outcome::kRegressed);
  }
}

TEST(Outcome, OverallIsTheGeometricMeanOfTheComparedCases) {
  const v1::Estimate overall = OverallOf(FromText<v1::Report>(R"(
      cases { status: COMPARED pairs: 9 time { ratio: 8 noise: 0.03 } }
      cases { status: COMPARED pairs: 1 time { ratio: 0.5 } }
      cases { status: NEW time { candidate: 5 } })"))
                                   .value();
  EXPECT_NEAR(overall.ratio(), 2, 1e-12);
  EXPECT_NEAR(overall.low(), 1.92, 0.01);
  EXPECT_NEAR(overall.high(), 2.08, 0.01);
}

}  // namespace
}  // namespace bench
