#include "agent/measure/answers.h"

#include <gtest/gtest.h>

#include "tests/check.h"

namespace bench {
namespace {

TEST(ParseAnswer, ReadsATimeWithItsMetrics) {
  const Answer answer =
      Must(ParseAnswer(HarnessRequest::kTime,
                       R"( {"elapsed_ms": 12.5, "metrics": {"a": 3, "b": null}})"))
          .value();
  EXPECT_EQ(answer.sample.elapsed_ms(), 12.5);
  EXPECT_EQ(answer.sample.metrics().size(), 1);
  EXPECT_EQ(answer.sample.metrics().at("a"), 3);
}

TEST(ParseAnswer, ReadsChecks) {
  EXPECT_EQ(
      Must(ParseAnswer(HarnessRequest::kCheck, R"({"result_hash": "x"})")).value().result_hash,
      "x");
  EXPECT_FALSE(Must(ParseAnswer(HarnessRequest::kCheck, "{}")).value().result_hash);
  EXPECT_EQ(
      Must(ParseAnswer(HarnessRequest::kCheck, R"({"unsupported": "why"})")).value().unsupported,
      "why");
}

TEST(ParseAnswer, PassesOverLogText) {
  for (const char* line : {"", "hello", "42", "[1]", "{ a struct }", R"({"level": "info"})",
                           "\xff{", R"(debug: {"elapsed_ms": 1})"}) {
    EXPECT_FALSE(Must(ParseAnswer(HarnessRequest::kTime, line))) << line;
  }
}

TEST(ParseAnswer, RefusesNonsense) {
  for (const char* line :
       {"{}", R"({"elapsed_ms": -1})", R"({"elapsed_ms": 0})", R"({"elapsed_ms": "5"})",
        R"({"elapsed_ms": NaN})", R"({"elapsed_ms": 1e999})", R"({"elapsed_ms": 1e300})",
        R"({"elapsed_ms": null})", R"({"elapsed_ms": 1)", R"({"result_hash": "x"})",
        R"({"elapsed_ms": 1, "metrics": [1]})", R"({"elapsed_ms": 1, "metrics": {"a": "b"}})",
        R"({"elapsed_ms": 1, "metrics": {"\u001b": 1}})"}) {
    EXPECT_FALSE(ParseAnswer(HarnessRequest::kTime, line).ok()) << line;
  }
}

TEST(ParseListedCase, NeedsTwoPrintableNames) {
  EXPECT_EQ(Must(ParseListedCase(R"({"suite": "s", "case": "c"})")).value().name(), "c");
  EXPECT_FALSE(Must(ParseListedCase("starting up")));
  EXPECT_FALSE(ParseListedCase(R"({"case": "c"})").ok());
  EXPECT_FALSE(ParseListedCase(R"({"suite": "s", "case": "a\u0000b"})").ok());
}

}  // namespace
}  // namespace bench
