#include "base/versions.h"

#include <gtest/gtest.h>

namespace bench {
namespace {

TEST(IsOlderVersion, OrdersByNumberWithPreReleasesFirst) {
  const std::vector<std::string> order = {"v2:0.9", "v2:1.8-beta",  "v2:1.8rc2", "v2:1.8rc10",
                                          "v2:1.8", "v2:1.8.post1", "v2:1.8.1",  "v2:1.10"};
  for (size_t a = 0; a < order.size(); ++a) {
    for (size_t b = 0; b < order.size(); ++b)
      EXPECT_EQ(IsOlderVersion(order[a], order[b]), a < b) << order[a] << " and " << order[b];
  }
}

}  // namespace
}  // namespace bench
