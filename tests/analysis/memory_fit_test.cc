#include "analysis/memory_fit.h"

#include <gtest/gtest.h>

namespace bench {
namespace {

// In MB. Each point's processes are up to `spread` from its median.
bool KeepsGrowing(std::array<int64_t, kRepeatedCalls.size()> peaks, int64_t spread) {
  constexpr int64_t kMegabyte = 1'000'000;
  std::vector<v1::MemoryPoint> points(peaks.size());
  for (size_t i = 0; i < peaks.size(); ++i) {
    points[i].set_calls(kRepeatedCalls.at(i));
    points[i].set_least_bytes((peaks[i] - spread) * kMegabyte);
    points[i].set_peak_bytes(peaks[i] * kMegabyte);
    points[i].set_most_bytes((peaks[i] + spread) * kMegabyte);
  }
  return FitMemory(points, 0.5).keeps_growing();
}

TEST(FitMemory, ASmallSteadyLeakIsFound) { EXPECT_TRUE(KeepsGrowing({162, 168, 180}, 1)); }

TEST(FitMemory, NeitherNoiseNorAnAllocatorThatLevelsOffIsALeak) {
  EXPECT_FALSE(KeepsGrowing({231, 243, 281}, 20));
  EXPECT_FALSE(KeepsGrowing({200, 260, 270}, 1));
  EXPECT_FALSE(KeepsGrowing({200, 202, 206}, 0));
}

}  // namespace
}  // namespace bench
