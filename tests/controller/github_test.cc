#include <gmock/gmock.h>

#include "base/text.h"
#include "controller/github/command.h"
#include "controller/github/rate_limit.h"
#include "controller/github/webhook.h"
#include "tests/check.h"

namespace bench::github {
namespace {

TEST(GithubSignature, MatchesGithubsPublishedExample) {
  const std::string signature =
      "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
  EXPECT_TRUE(IsSigned("Hello, World!", signature, "It's a Secret to Everybody"));
  EXPECT_FALSE(IsSigned("Hello, World?", signature, "It's a Secret to Everybody"));
}

std::string Reading(const std::string& comment) {
  const std::string line = FirstLine(comment);
  if (!IsMeantForUs(line)) return "nothing";
  const absl::StatusOr<Command> command = Command::Parse(line, {"defaced"});
  if (!command.ok()) return "usage";
  if (command->verb == Command::Verb::kRun) return command->LineFor("<" + command->commit + ">");
  return command->verb == Command::Verb::kCancel ? "cancel" : "queue";
}

TEST(GithubCommand, IsReadAsPeopleTypeIt) {
  for (const char* plain :
       {"run benchmark", "RUN Benchmark\r\nPlease", "\uFEFF \n run\u00A0\tbenchmark  \n"}) {
    EXPECT_EQ(Reading(plain), "run benchmark <>") << plain;
  }
  EXPECT_EQ(Reading("run benchmark CASE=Merge_* ABCDEF0 Write Scale=SF10 case=b"),
            "run benchmark write <abcdef0> scale=sf10 case=Merge_* case=b");
  EXPECT_EQ(Reading("run benchmark defaced"), "run benchmark defaced <>");
  EXPECT_EQ(Reading("Cancel Benchmark"), "cancel");
  EXPECT_EQ(Reading("show  benchmark QUEUE"), "queue");
}

TEST(GithubCommand, ANearMissGetsTheUsage) {
  for (const char* line :
       {"run benchmarks",       "run bench write",       "rnu benchmark",
        "run benchmrak",        "/run benchmark",        "`run benchmark`",
        "run-benchmark",        "runbenchmark",          "re-run benchmarks",
        "benchmark run",        "run benchmark.",        "show benchmark",
        "show queue",           "show benchmarks queue", "cancle benchmark",
        "cancel benchmark now", "stop benchmark",        "run benchmark a b",
        "run benchmark scale=", "run benchmark pairs=3", "run benchmark --scale"}) {
    EXPECT_EQ(Reading(line), "usage") << line;
  }
  EXPECT_EQ(Reading("run benchmark case=" + std::string(60000, 'x')), "usage");
}

TEST(GithubCommand, TalkGetsNothing) {
  for (const char* line :
       {"", "run", "benchmark", "LGTM\nrun benchmark", "> run benchmark", "- run benchmark",
        "I will run benchmark later", "Ran benchmarks, all fine", "slow benchmark",
        "Run benchmarks locally and you will see it", "run tests", "Benchmark shows a gain",
        "**No regression found.**"}) {
    EXPECT_EQ(Reading(line), "nothing") << line;
  }
}

TEST(GithubRateLimit, TheWaitFollowsTheHeadersOrElseDoubles) {
  const absl::Time now = absl::FromUnixSeconds(1000);
  const Response secondary{403, {}, R"({"message": "You have exceeded a secondary rate limit."})"};
  for (const Response& bare : {secondary, Response{429}}) {
    EXPECT_TRUE(IsRateLimited(bare));
    EXPECT_EQ(SecondsToKeepQuiet(bare, 0, now), 60);
    EXPECT_EQ(SecondsToKeepQuiet(bare, 2, now), 240);
    EXPECT_EQ(SecondsToKeepQuiet(bare, 5000, now), 3600);
  }
  EXPECT_EQ(SecondsToKeepQuiet({403, {{"retry-after", "7"}}}, 3, now), 7);
  EXPECT_EQ(SecondsToKeepQuiet(
                {200, {{"x-ratelimit-remaining", "0"}, {"x-ratelimit-reset", "1100"}}}, 0, now),
            101);
  const Response forbidden{403,
                           {{"x-ratelimit-remaining", "9"}, {"x-ratelimit-reset", "1100"}},
                           "Resource not accessible"};
  EXPECT_FALSE(IsRateLimited(forbidden));
  EXPECT_EQ(SecondsToKeepQuiet(forbidden, 0, now), 0);
}

TEST(GithubRateLimit, WritesStayBelowEightyAMinute) {
  Pace pace;
  int writes = 0;
  for (double now = 1000; (now += pace.Book(true, now)) < 1060;) ++writes;
  EXPECT_THAT(writes, testing::AllOf(testing::Ge(60), testing::Le(70)));
}

}  // namespace
}  // namespace bench::github
