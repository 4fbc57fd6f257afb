#include "agent/measure/answers.h"

#include <gtest/gtest.h>

#include "agent/measure/step_counters.h"
#include "tests/check.h"

namespace bench {
namespace {

using enum HarnessRequest;
using enum Reading::Kind;

TEST(ReadAnswer, ReadsATimeWithItsMetrics) {
  const Answer answer =
      Must(ReadAnswer(kTime, R"( {"elapsed_ms": 12.5, "metrics": {"a": 3, "b": null}})").answer);
  EXPECT_EQ(answer.sample.elapsed_ms(), 12.5);
  EXPECT_EQ(answer.sample.metrics().size(), 1);
  EXPECT_EQ(answer.sample.metrics().at("a"), 3);
}

TEST(ReadAnswer, ReadsChecks) {
  EXPECT_EQ(Must(ReadAnswer(kCheck, R"({"result_hash": "x"})").answer).result.hash, "x");
  EXPECT_FALSE(Must(ReadAnswer(kCheck, "{}").answer).result.is_given());
  EXPECT_EQ(Must(ReadAnswer(kCheck, R"({"unsupported": "why"})").answer).unsupported, "why");
}

TEST(ReadAnswer, PassesOverLogText) {
  for (const char* line : {"", "hello", "42", "[1]", "{ a struct }", R"({"level": "info"})",
                           "\xff{", "{}", "}", R"({"result_hash": "x"})"})
    EXPECT_EQ(ReadAnswer(kTime, line).kind, kLog) << line;
}

TEST(ReadAnswer, DoubtsWhatALogMightPrint) {
  EXPECT_EQ(ReadAnswer(kTime, R"({"level": "info", "elapsed_ms": 1})").kind, kWithOtherKeys);
  EXPECT_EQ(ReadAnswer(kTime, R"(50%... {"elapsed_ms": 1, "metrics": {"a": 1}})").kind, kAfterText);
  EXPECT_EQ(ReadAnswer(kTime, R"({}{"elapsed_ms": 1})").kind, kAfterText);
  EXPECT_EQ(ReadAnswer(kCheck, "{}").kind, kEmpty);
}

TEST(ReadAnswer, RefusesNonsense) {
  for (const char* line :
       {R"({"elapsed_ms": -1})", R"({"elapsed_ms": 0})", R"({"elapsed_ms": "5"})",
        R"({"elapsed_ms": NaN})", R"({"elapsed_ms": 1e999})", R"({"elapsed_ms": 1e300})",
        R"({"elapsed_ms": null})", R"({"elapsed_ms": 1)", R"({"elapsed_ms": 1, "metrics": [1]})",
        R"({"elapsed_ms": 1, "metrics": {"a": "b"}})",
        R"({"elapsed_ms": 1, "metrics": {"\u001b": 1}})"}) {
    const Reading reading = ReadAnswer(kTime, line);
    EXPECT_TRUE(reading.kind != kLog && !reading.answer.ok()) << line;
  }
}

TEST(ParseListedCase, NeedsTwoPrintableNames) {
  EXPECT_EQ(Must(ParseListedCase(R"({"suite": "s", "case": "c"})")).value().name(), "c");
  EXPECT_FALSE(Must(ParseListedCase("starting up")));
  EXPECT_FALSE(ParseListedCase(R"({"case": "c"})").ok());
  EXPECT_FALSE(ParseListedCase(R"({"suite": "s", "case": "a\u0000b"})").ok());
}

TEST(StepCounters, TheTicksOfEndedChildrenAreSpreadOverTheSteps) {
  StepCounters counters;
  v1::Sample sample;
  for (const int64_t ms : {500, 0, 0, 10, 0, 10, 0, 0, 10, 10, 0}) {
    sample.Clear();
    counters.Add({.timed = {(ms + 1) * 1'000'000, ms * 1'000'000}}, sample);
  }
  EXPECT_EQ(sample.metrics().at("cpu_ms"), 1 + 4);
}

}  // namespace
}  // namespace bench
