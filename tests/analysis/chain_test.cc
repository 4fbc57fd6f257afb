#include "analysis/chain.h"

#include <gmock/gmock.h>

namespace bench {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Chain, TheLinksWithTheLeastErrorCountInEitherDirection) {
  const Chain chain({{0, 1, 0.1, 0.01}, {2, 1, -0.2, 0.01}, {0, 2, 0.9, 0.5}, {2, 9, 5, 0}}, 0, 2);
  EXPECT_NEAR(chain.total().log_ratio, 0.3, 1e-12);
  EXPECT_NEAR(chain.total().variance, 0.0002, 1e-12);
  EXPECT_THAT(chain.Gaps(), IsEmpty());
  EXPECT_EQ(chain.Judge(0.05), v1::WORSE);
}

TEST(Chain, OnlyWhatTheTotalLeavesOutIsAGap) {
  const Chain bridged({{0, 5, 0.1, 0.01}, {2, 3, 0.1, 0.01}}, 0, 5);
  EXPECT_THAT(bridged.Gaps(), IsEmpty());
  EXPECT_NEAR(bridged.total().log_ratio, 0.1, 1e-12);
  const Chain broken({{1, 2, 0, 0.001}, {4, 5, 0, 0.001}}, 0, 7);
  EXPECT_THAT(broken.Gaps(), ElementsAre(Chain::Span(0, 1), Chain::Span(2, 4), Chain::Span(5, 7)));
  EXPECT_EQ(broken.Judge(0.05), v1::INCONCLUSIVE);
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

}  // namespace
}  // namespace bench
