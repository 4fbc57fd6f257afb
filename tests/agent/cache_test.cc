#include "agent/build/cache.h"

#include <gtest/gtest.h>

#include "tests/check.h"

namespace bench {
namespace {

TEST(Cache, DropsWhatWasUnusedForAMonthAndKeepsTheRestWhileThereIsRoom) {
  const TemporaryFolder root = Must(TemporaryFolder::Create(testing::TempDir()));
  const Cache cache = Must(Cache::Open(root.path()));
  const fs::path old = Must(cache.Keep("builds", "old", Must(cache.NewFolder())));
  const fs::path recent = Must(cache.Keep("builds", "recent", Must(cache.NewFolder())));
  fs::last_write_time(old, fs::file_time_type::clock::now() - std::chrono::days(31));
  Must(Cache::Open(root.path()));
  Must(Cache::MakeRoom(root.path(), 1));
  EXPECT_FALSE(Exists(old));
  EXPECT_TRUE(Exists(recent));
}

}  // namespace
}  // namespace bench
