#include "analysis/chain.h"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/check.h"

namespace bench {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Chain, TheLinksWithTheLeastErrorCountInEitherDirection) {
  const Chain chain({{0, 1, 0.1, 0.01}, {2, 1, -0.2, 0.01}, {0, 2, 0.9, 0.5}, {2, 9, 5, 0}}, 0, 2);
  EXPECT_NEAR(chain.total().log_ratio, 0.3, 1e-12);
  EXPECT_NEAR(chain.total().variance, 0.0002, 1e-12);
  EXPECT_THAT(chain.Gaps(), IsEmpty());
  EXPECT_EQ(chain.Judge(), v1::WORSE);
}

TEST(Chain, OnlyWhatTheTotalLeavesOutIsAGap) {
  const Chain bridged({{0, 5, 0.1, 0.01}, {2, 3, 0.1, 0.01}}, 0, 5);
  EXPECT_THAT(bridged.Gaps(), IsEmpty());
  EXPECT_NEAR(bridged.total().log_ratio, 0.1, 1e-12);
  const Chain broken({{1, 2, 0, 0.001}, {4, 5, 0, 0.001}}, 0, 7);
  EXPECT_THAT(broken.Gaps(), ElementsAre(Chain::Span(0, 1), Chain::Span(2, 4), Chain::Span(5, 7)));
  EXPECT_EQ(broken.Judge(), v1::INCONCLUSIVE);
  EXPECT_THAT(Chain({}, 3, 3).Gaps(), IsEmpty());
}

TEST(Chain, ACauseIsTheShortestLinkThatShowsIt) {
  const Chain chain({{0, 8, 0.4, 0.01, v1::WORSE, 1},
                     {4, 3, -0.4, 0.01, v1::BETTER, 2},
                     {3, 4, 0.4, 0.02, v1::WORSE, 3},
                     {5, 6, 0, 0.01, v1::SAME, 4}},
                    0, 8);
  EXPECT_THAT(chain.Causes(), ElementsAre(testing::Field(&Link::job, 2)));
}

TEST(Chain, ClearedLinksClearOnlyATotalThatRulesOutTheMargin) {
  const Link first{0, 1, 0.03, 0.015, v1::CLEARED};
  EXPECT_EQ(Chain({first}, 0, 1).Judge(), v1::CLEARED);
  EXPECT_EQ(Chain({first}, 0, 2).Judge(), v1::INCONCLUSIVE);
  const Chain both({first, {1, 2, 0.03, 0.015, v1::CLEARED}}, 0, 2);
  EXPECT_EQ(both.Judge(), v1::INCONCLUSIVE);
  EXPECT_THAT(both.Causes(), IsEmpty());
  EXPECT_EQ(Chain({{.from = 1, .error = 0.001, .is_unsure = true}}, 0, 1).Judge(),
            v1::INCONCLUSIVE);
}

TEST(Chain, ALinkThatWasBarelyClearedClearsItsOwnSpan) {
  Link link{.to = 1, .log_ratio = 0.016, .verdict = v1::CLEARED};
  link.error = ErrorForBound(link, 1.097);
  const Chain alone({link}, 0, 1);
  EXPECT_NEAR(alone.total().high(), std::log(1.097), 1e-12);
  EXPECT_EQ(alone.Judge(), v1::CLEARED);
}

TEST(Chain, ASpanIsClearOnlyIfEveryCaseIsClearedOverAllOfIt) {
  using enum Outcome;
  const auto outcome = [](const std::string& more, double margin = kUsualMargin, int open = 0) {
    auto net = FromText<v1::history::NetChanges>(
        "cases { case_name: 'a' time { verdict: CLEARED ratio: 1.01 low: 0.95 high: 1.07 } }" +
        more);
    SetMargin(margin, net);
    return OutcomeOf(net, Tolerance{.open_cases = open});
  };
  EXPECT_EQ(outcome(""), kClear);
  EXPECT_EQ(outcome("", 0.03), kIncomplete);
  EXPECT_EQ(outcome("cases { unmeasured_commits: 1 }"), kIncomplete);
  EXPECT_EQ(outcome("cases { unmeasured_commits: 1 }", kUsualMargin, 1), kClear);
  EXPECT_EQ(outcome("gaps { commits: 1 }", kUsualMargin, 9), kIncomplete);
  EXPECT_EQ(outcome("cases { is_failing: true }"), kIncomplete);
  EXPECT_EQ(outcome("damage: 'a file'"), kIncomplete);
  EXPECT_EQ(outcome("cases { time { ratio: 1 low: 0.99 high: 1.01 } }"), kIncomplete);
  const std::string wide = "cases { time { ratio: 1 low: 0.85 high: 1.15 } }";
  EXPECT_EQ(outcome(wide), kIncomplete);
  EXPECT_EQ(outcome(wide, 0.2), kClear);
  EXPECT_EQ(outcome("cases { memory { verdict: WORSE ratio: 2 low: 1.9 high: 2.1 } }"), kRegressed);
  const std::string cost = "other_changes { case_name: 'a' measure: 'files' ratio: ";
  EXPECT_EQ(outcome(cost + "2 }"), kRegressed);
  EXPECT_EQ(outcome(cost + "2 }" + cost + "0.5 }"), kClear);
}

}  // namespace
}  // namespace bench
