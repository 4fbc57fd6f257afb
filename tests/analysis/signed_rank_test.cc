#include "analysis/past/signed_rank.h"

#include <gtest/gtest.h>

#include <cmath>

#include "analysis/robust.h"

namespace bench {
namespace {

std::optional<Interval> IntervalOf(const std::vector<double>& values, double error) {
  std::vector<double> averages = WalshAverages(values);
  const int count = static_cast<int>(values.size());
  return SignedRankIntervals(error, count).For(count, averages);
}

// With powers of two as values, each Walsh average tells which two it came from.
TEST(SignedRank, MatchesTheTabledCriticalValue) {
  std::vector<double> values(10);
  for (int i = 0; i < 10; ++i) values[i] = std::ldexp(1, i);
  const Interval interval = IntervalOf(values, 0.05).value();
  // For 10 values at 5%, tables give 8: the ninth average from each end.
  EXPECT_EQ(interval.low, (4.0 + 8) / 2);
  EXPECT_EQ(interval.high, (2.0 + 512) / 2);
}

TEST(SignedRank, MissesNoMoreOftenThanStatedOverAllSignPatterns) {
  for (const bool tied : {false, true}) {
    constexpr int kCount = 12;
    int misses = 0;
    for (int signs = 0; signs < 1 << kCount; ++signs) {
      std::vector<double> values(kCount);
      for (int i = 0; i < kCount; ++i) {
        values[i] = (tied ? i % 3 : i + 1) * ((signs >> i & 1) == 0 ? 1 : -1);
      }
      const Interval interval = IntervalOf(values, 0.01).value();
      misses += static_cast<int>(interval.low > 0 || interval.high < 0);
    }
    EXPECT_LE(misses, 40);
    if (!tied) {
      EXPECT_EQ(misses, 38);
    }
  }
}

TEST(SignedRank, GivesNoIntervalFromTooFewValues) {
  EXPECT_EQ(SignedRankIntervals::FewestValues(0.05), 6);
  EXPECT_FALSE(IntervalOf({1, 2, 3, 4, 5}, 0.05));
  EXPECT_TRUE(IntervalOf({1, 2, 3, 4, 5, 6}, 0.05));
}

TEST(Robust, SummariesIgnoreOneWildValue) {
  EXPECT_EQ(Median({3, 1e9, 1, 2}), 2.5);
  EXPECT_EQ(TrimmedMean({1e9, 2, 1, 3, 4}), 3);
  EXPECT_EQ(TrimmedMean({7}), 7);
  EXPECT_LT(RobustDeviation({1, 2, 3, 4, 5, 1e9}), 4);
}

}  // namespace
}  // namespace bench
