#include "agent/build/cache.h"

#include <gtest/gtest.h>

#include "tests/check.h"

namespace bench {
namespace {

TEST(Cache, DropsWhatWasUnusedForAMonthAndKeepsTheRestWhileThereIsRoom) {
  const TemporaryFolder root = Must(TemporaryFolder::Create(testing::TempDir()));
  const auto keep = [&](const char* key) {
    const Cache cache = Must(Cache::Open(root.path()));
    return Must(cache.Keep("builds", key, Must(cache.NewFolder())));
  };
  const fs::path old = keep("old");
  const fs::path recent = keep("recent");
  fs::last_write_time(old, fs::file_time_type::clock::now() - std::chrono::days(31));

  Must(Cache::Open(root.path()));
  Must(Cache::Prune(root.path(), {.min_free_bytes = 1}));
  EXPECT_FALSE(Exists(old));
  EXPECT_TRUE(Exists(recent));
}

}  // namespace
}  // namespace bench
