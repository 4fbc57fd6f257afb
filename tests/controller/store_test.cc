#include "controller/store/store.h"

#include <gmock/gmock.h>
#include <soci/soci.h>

#include "controller/store/connection.h"
#include "tests/controller/scratch_database.h"

namespace bench {
namespace {

using testing::HasSubstr;

class StoreTest : public DatabaseTest {};
ON_BOTH_DATABASES(StoreTest);

void Change(Store& store, const std::function<void(Tables&)>& work) {
  Must(store.Transact([&](Tables& tables) {
    work(tables);
    return absl::OkStatus();
  }));
}

TEST_P(StoreTest, AJobComesBackWholeAfterReopening) {
  const auto spec =
      FromText<v1::JobSpec>(R"(project: "a'; --\0ü" settings { seed: 18446744073709551615 })");
  Job job{.base_ref = "'); DROP TABLE jobs; -- ü :id",
          .submitted = absl::FromUnixMicros(1'800'000'000'123'456)};
  Change(*Open(), [&](Tables& tables) {
    tables.AddJob(job, spec);
    job.state = v1::RUNNING;
    job.parts[0].result_bytes = int64_t{1} << 40;
    tables.UpdateJob(job);
  });
  Change(*Open(), [&](Tables& tables) {
    const Job found = tables.FindJob(job.id).value();
    EXPECT_EQ(tables.Spec(job.id).DebugString(), spec.DebugString());
    EXPECT_EQ(found.base_ref, job.base_ref);
    EXPECT_EQ(found.candidate_ref, "");
    EXPECT_EQ(found.submitted, job.submitted);
    EXPECT_EQ(found.parts[0].result_bytes, job.parts[0].result_bytes);
    EXPECT_EQ(tables.OpenJobs().size(), 1U);
    EXPECT_FALSE(tables.FindJob(job.id + 1));
  });
}

TEST_P(StoreTest, EventsComeBackExactlyAndInOrderThroughPagesAndAttempts) {
  const auto store = Open();
  Job job;
  std::string written;
  Change(*store, [&](Tables& tables) {
    tables.AddJob(job, {});
    for (int attempt = 1; attempt <= 2; ++attempt) {
      for (int sequence = 1; sequence <= 100; ++sequence) {
        const auto event = FromText<v1::Event>(
            fmt::format(R"(sequence: {0} log: "\0'{1}.{0}ü")", sequence, attempt));
        tables.AddEvents(job.id, attempt, {&event});
        written += event.log();
      }
    }
  });
  std::string read;
  Change(*store, [&](Tables& tables) {
    for (auto page = tables.EventsAfter(job.id, Tables::Events::kLog, 0, 0); !page.empty();
         page = tables.EventsAfter(job.id, Tables::Events::kLog, page.back().attempt,
                                   page.back().event.sequence())) {
      for (const StoredEvent& stored : page) read += stored.event.log();
    }
    EXPECT_TRUE(tables.EventsAfter(job.id, Tables::Events::kResults, 0, 0).empty());
  });
  EXPECT_EQ(read, written);
}

TEST_P(StoreTest, AFailedTransactionLeavesNoTraceAndTheNextOneWorks) {
  const auto store = Open();
  const absl::Status failed = store->Transact([](Tables& tables) {
    tables.AddRelease("pypi:1", "digest");
    const v1::Event event;
    tables.AddEvents(99, 1, {&event});  // There is no such job.
    return absl::OkStatus();
  });
  EXPECT_THAT(Message(failed), testing::ContainsRegex("FOREIGN KEY|foreign key"));
  Change(*store, [](Tables& tables) { EXPECT_FALSE(tables.FindRelease("pypi:1")); });
}

TEST_P(StoreTest, ASecondControllerIsRefusedUntilTheFirstHasGone) {
  auto first = Open();
  EXPECT_THAT(Message(Store::Open(location()).status()), HasSubstr("another controller"));
  first.reset();
  EXPECT_TRUE(Store::Open(location()).ok());
}

TEST_P(StoreTest, ANewerSchemaIsRefused) {
  Must(Connection::Open(location()))->sql() << "INSERT INTO schema_versions VALUES (999)";
  EXPECT_THAT(Message(Store::Open(location()).status()), HasSubstr("newer release"));
}

TEST(Store, NoErrorShowsThePassword) {
  for (const char* url :
       {"postgresql://u:hunter22@/db?host=/nowhere", "postgresql://u:hunter22%zz@/db?host=/nowhere",
        "mysql://u:hunter22@/db"}) {
    const absl::Status refused = Store::Open(url).status();
    EXPECT_FALSE(refused.ok());
    EXPECT_THAT(Message(refused), testing::Not(HasSubstr("hunter22")));
  }
}

}  // namespace
}  // namespace bench
