#include "controller/store/store.h"

#include <gtest/gtest.h>

#include "tests/check.h"

namespace bench {
namespace {

class StoreTest : public testing::Test {
 protected:
  std::unique_ptr<Store> Open() {
    return Must(Store::Open(folder_.path() / "it's a \"db\"" / "bench.db"));
  }
  void SetUp() override { Must(MakeFolders(folder_.path() / "it's a \"db\"")); }

 private:
  TemporaryFolder folder_ = Must(TemporaryFolder::Create(testing::TempDir()));
};

TEST_F(StoreTest, AJobComesBackWholeAfterReopening) {
  Job job{.spec = FromText<v1::JobSpec>(
              R"(project: "a'; --\0ü" settings { seed: 18446744073709551615 })"),
          .submitted = absl::FromUnixMicros(1'800'000'000'123'456)};
  Must(Open()->Transact([&](Tables& tables) {
    tables.AddJob(job);
    return absl::OkStatus();
  }));
  Must(Open()->Transact([&](Tables& tables) {
    const Job found = tables.FindJob(job.id).value();
    EXPECT_EQ(found.spec.DebugString(), job.spec.DebugString());
    EXPECT_EQ(found.submitted, job.submitted);
    EXPECT_FALSE(tables.FindJob(job.id + 1));
    return absl::OkStatus();
  }));
}

TEST_F(StoreTest, AFailedTransactionLeavesNoTrace) {
  const auto store = Open();
  const absl::Status failed = store->Transact([](Tables& tables) {
    tables.AddRelease("pypi:1", "digest");
    tables.AddEvent({.id = 99}, {});  // There is no such job.
    return absl::OkStatus();
  });
  EXPECT_NE(Message(failed).find("FOREIGN KEY"), std::string::npos) << failed;
  Must(store->Transact([](Tables& tables) {
    EXPECT_FALSE(tables.FindRelease("pypi:1"));
    return absl::OkStatus();
  }));
}

}  // namespace
}  // namespace bench
