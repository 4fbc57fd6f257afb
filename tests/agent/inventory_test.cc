#include "agent/build/inventory.h"

#include <gtest/gtest.h>

#include <set>

#include "tests/check.h"

namespace bench {
namespace {

TEST(Inventory, TheDigestFollowsNamesContentsModesAndLinksAlone) {
  const TemporaryFolder parent = Must(TemporaryFolder::Create(testing::TempDir()));
  const fs::path folder = parent.path() / "out";
  const auto take = [&] { return Must(Inventory::Take(folder, "the build", 1000, {})); };
  std::set<std::string> digests;
  const auto is_new = [&] { return digests.insert(take().digest).second; };

  Must(WriteFile(folder / "a/b", "one"));
  EXPECT_TRUE(is_new());
  Must(WriteFile(folder / "a/b", "one"));
  EXPECT_FALSE(is_new());
  Must(WriteFile(folder / "a/b", "two"));
  EXPECT_TRUE(is_new());
  fs::rename(folder / "a/b", folder / "a/c");
  EXPECT_TRUE(is_new());
  fs::permissions(folder / "a/c", fs::perms::owner_all);
  EXPECT_TRUE(is_new());
  fs::create_symlink("../a/c", folder / "a/inside");
  EXPECT_TRUE(is_new());
  EXPECT_EQ(take().incident, "");

  fs::create_symlink("../../secret", folder / "a/outside");
  EXPECT_TRUE(is_new());
  Must(WriteFile(parent.path() / "secret", "unseen"));
  EXPECT_FALSE(is_new());
  EXPECT_TRUE(take().incident.starts_with("left the symlink 'a/outside'"));
}

}  // namespace
}  // namespace bench
