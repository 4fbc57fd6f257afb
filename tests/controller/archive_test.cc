#include <absl/time/clock.h>
#include <gmock/gmock.h>

#include <random>

#include "base/digest.h"
#include "controller/archive/audit.h"
#include "controller/archive/compaction.h"
#include "controller/archive/edits.h"
#include "controller/archive/history.h"
#include "controller/archive/imports.h"
#include "controller/archive/maintenance.h"
#include "controller/archive/packing.h"
#include "controller/archive/publication.h"
#include "controller/archive/run_rows.h"
#include "controller/jobs/assemble_report.h"
#include "tests/controller/scratch_database.h"

namespace bench::archive {
namespace {

// What a history shows of a job: its time and its note.
using Visible = std::map<int64_t, std::pair<double, std::string>>;

class ArchiveTest : public DatabaseTest {
 protected:
  ArchiveTest() { Restart(); }

  void Restart() {
    dataset_.reset();
    store_.reset();
    store_ = Open();
    // Small, so that batches split and files fill up.
    dataset_.emplace(
        *store_,
        Settings{.folder = folder_.path(), .results_in_batch = 2, .most_results_in_file = 6});
  }

  int64_t Insert(double time_ms, int month) {
    const auto request = FromText<stored::ImportRequest>(fmt::format(
        R"(runs {{ context {{ key: "created_at" value: "2025-0{}-01T00:00:00Z" }}
                   context {{ key: "label" value: "{}" }}
                   cases {{ name: "scan" samples {{ elapsed_ms: {} }} }} }})",
        month, RandomKey(), time_ms));
    return Must(Import(*store_, request, absl::UnixEpoch())).receipts(0).job();
  }

  absl::Status Edit(int64_t job, const std::string& fields) {
    return Amend(*dataset_,
                 FromText<stored::AmendRequest>(
                     fmt::format("amendment {{ job: {} {} }}", job, fields)),
                 {})
        .status();
  }

  void Publish() { Must(PublishSettled(*dataset_, absl::InfiniteFuture(), {})); }

  // Page by page.
  Visible Read(Snapshot& snapshot) {
    Visible visible;
    auto request = FromText<stored::HistoryRequest>("case_name: 'scan' limit: 16");
    Branches none("/nonexistent");
    for (bool has_more = true; has_more;) {
      const auto history = ReadHistory(dataset_->store(), snapshot, none, request);
      if (absl::IsInvalidArgument(history.status())) break;
      Must(history.status());
      for (const auto& line : history->lines()) {
        for (const auto& point : line.points())
          EXPECT_TRUE(visible.try_emplace(point.job(), point.time_ms(), point.note()).second);
      }
      has_more = history->has_next_offset();
      request.set_offset(history->next_offset());
    }
    return visible;
  }

  Visible Read() {
    Snapshot snapshot = Must(dataset_->Read({}));
    return Read(snapshot);
  }

  size_t FilesOnDisk() {
    return std::ranges::count_if(
        fs::recursive_directory_iterator(folder_.path()),
        [](const auto& entry) { return entry.path().extension() == ".parquet"; });
  }

  TemporaryFolder folder_ = Must(TemporaryFolder::Create(testing::TempDir()));
  std::unique_ptr<Store> store_;
  std::optional<Dataset> dataset_;
};
ON_BOTH_DATABASES(ArchiveTest);

TEST_P(ArchiveTest, AnySequenceOfOperationsMatchesAPlainModel) {
  std::mt19937 random(GetParam().size());
  Visible model;
  int64_t last_job = 0;
  std::optional<std::pair<Snapshot, Visible>> reader;
  for (int step = 0; step < 160; ++step) {
    const auto job = static_cast<int64_t>(1 + random() % (last_job + 1));
    const auto choice = random() % 16;
    SCOPED_TRACE(fmt::format("step {}: operation {}, job {}", step, choice, job));
    if (choice < 5) {
      const double time = std::lognormal_distribution(2.0, 3.0)(random);
      model[last_job = Insert(time, static_cast<int>(1 + random() % 3))] = {time, ""};
    } else if (choice < 8) {
      const std::string note = step % 5 == 0 ? "" : fmt::format("it is step {}", step);
      ASSERT_EQ(Edit(job, "note: '" + note + "'").ok(), model.contains(job));
      if (model.contains(job)) model[job].second = note;
    } else if (choice < 10) {
      ASSERT_EQ(Edit(job, "deleted: true").ok(), model.erase(job) == 1);
    } else if (choice < 12) {
      Publish();
    } else if (choice < 14) {
      Must(Compact(*dataset_, {}));
    } else {
      if (reader) {
        ASSERT_EQ(Read(reader->first), reader->second);
      }
      reader.reset();
      if (choice == 14) Restart();
      reader.emplace(Must(dataset_->Read({})), model);
    }
    ASSERT_EQ(Read(), model);
  }
  const stored::Findings findings = Must(Audit(*dataset_, {}));
  EXPECT_THAT(findings.problems(), testing::IsEmpty());
  EXPECT_EQ(findings.results(), std::ssize(model));
}

TEST_P(ArchiveTest, RetiredFilesStayForAReaderAndGoAfterIt) {
  for (const double time : {1, 2}) {
    Insert(time, 1);
    Publish();
  }
  {
    Snapshot reader = Must(dataset_->Read({}));
    Must(Compact(*dataset_, {}));
    EXPECT_EQ(FilesOnDisk(), 12U);
    EXPECT_EQ(Read(reader).size(), 2U);
  }
  Must(dataset_->RemoveUnneeded());
  EXPECT_EQ(FilesOnDisk(), 4U);
}

TEST_P(ArchiveTest, AnEditMadeDuringCompactionIsNotLost) {
  const int64_t job = Insert(1, 1);
  Publish();
  Must(Edit(job, "note: 'read by compaction'"));
  std::atomic<bool> has_edited = false;
  // It is polled before each statement, so after the edits have been read.
  Must(Compact(*dataset_, [&] {
    if (!has_edited.exchange(true)) Must(Edit(job, "note: 'later'"));
    return false;
  }));
  EXPECT_EQ(Read()[job].second, "later");
  EXPECT_EQ(Must(Maintenance(*dataset_, {}).Describe()).pending_edits(), 1);
}

TEST_P(ArchiveTest, PublicationAbortsIfOneOfItsRowsHasGone) {
  Insert(1, 1);
  const int64_t victim = Insert(2, 1);
  std::atomic<bool> has_removed = false;
  const absl::Status published = PublishSettled(*dataset_, absl::InfiniteFuture(), [&] {
    if (FilesOnDisk() == 0 || has_removed.exchange(true)) return false;
    Must(store_->Transact([&](Tables& tables) {
      ArchiveTables(tables).RemoveHot({victim});
      return absl::OkStatus();
    }));
    return false;
  });
  EXPECT_THAT(Message(published), testing::HasSubstr("was undone"));
  const stored::Storage storage = Must(Maintenance(*dataset_, {}).Describe());
  EXPECT_EQ(storage.archived_jobs(), 0);
  EXPECT_EQ(storage.hot_jobs(), 1);
}

TEST_P(ArchiveTest, TheAuditFindsAJobThatIsThereTwiceOrWasAltered) {
  const int64_t job = Insert(1, 1);
  stored::PackedJob packed;
  ASSERT_TRUE(Must(store_->Get([&](Tables& tables) {
                return ArchiveTables(tables).FindPacked(job);
              }))->Open(packed, kPackedJobs.encoding));
  Publish();
  Must(store_->Transact([&](Tables& tables) {
    ArchiveTables(tables).AddPacked(packed, absl::Now());
    packed.mutable_run()->set_job(2);
    packed.mutable_results(0)->set_job(2);
    ArchiveTables(tables).AddPacked(packed, absl::Now());
    return absl::OkStatus();
  }));
  EXPECT_THAT(Must(Audit(*dataset_, {})).problems(),
              testing::UnorderedElementsAre("job 1 is listed 2 times.",
                                            "the rows of job 2 are not those that were packed."));
}

std::vector<int64_t> MergedSizes(const std::vector<int64_t>& results) {
  std::vector<stored::Part> parts;
  parts.reserve(results.size());
  for (const int64_t rows : results) {
    parts.push_back(FromText<stored::Part>(
        fmt::format("files {{ kind: 'results' rows: {} bytes: {} }}", rows, 40 * rows)));
  }
  std::vector<int64_t> merged;
  for (const stored::Part* part : ChooseMerge(parts, 1'000'000))
    merged.push_back(part->files(0).rows());
  return merged;
}

TEST(Compaction, NoBigFileIsRewrittenForASmallArrival) {
  using testing::ElementsAre;
  EXPECT_THAT(MergedSizes({900'000, 100}), ElementsAre());
  EXPECT_THAT(MergedSizes({900'000, 100, 2000}), ElementsAre(100, 2000));
  EXPECT_THAT(MergedSizes({100, 300'000, 400'000}), ElementsAre(100, 300'000, 400'000));
  EXPECT_THAT(MergedSizes({100'000, 500'000, 550'000}), ElementsAre(500'000, 550'000));
  EXPECT_THAT(MergedSizes({600'000, 700'000}), ElementsAre());
  EXPECT_EQ(MergedSizes(std::vector<int64_t>(25, 100'000)).size(), 11U);
}

stored::Record RandomRecord(std::mt19937& random) {
  auto record = FromText<stored::Record>(R"(
      last_attempt: 2
      report { state: SUCCEEDED paired: true
               spec { candidate {} settings { max_pairs: 20 noise_threshold: 0.05 } } }
      entries { attempt: 1 event { sequence: 1 pair { case_name: "a" base { samples {} } } } }
      entries { attempt: 2 event { sequence: 1 selection { cases { name: "b" } cases { name: "a" } } } })");
  const std::vector<double> metrics = {0, -0.0, 3, 1e300, 0.1, -9007199254740993.0};
  for (int pair = 0; pair < 30; ++pair) {
    auto& entry = *record.add_entries();
    entry.set_attempt(2);
    v1::Event& event = *entry.mutable_event();
    event.set_sequence(2 + 3 * pair);
    event.set_at_seconds(std::uniform_real_distribution()(random));
    event.mutable_pair()->set_case_name(pair % 2 == 0 ? "a" : "b");
    const auto steps = 1 + random() % 4;
    for (v1::Process* side :
         {event.mutable_pair()->mutable_base(), event.mutable_pair()->mutable_candidate()}) {
      side->set_peak_bytes(static_cast<int64_t>(random() % 3 * random()));
      while (std::cmp_less(side->samples_size(), steps)) {
        v1::Sample& sample = *side->add_samples();
        sample.set_elapsed_ms(std::lognormal_distribution(0.0, 10.0)(random));
        if (random() % 4 > 0)
          (*sample.mutable_metrics())["\"é"] = metrics[random() % metrics.size()];
        (*sample.mutable_metrics())["zero"] = metrics[random() % 2];
      }
    }
  }
  int next = 1;
  CompleteReport(*record.mutable_report(), [&] {
    return next < record.entries_size() ? std::vector{record.entries(next++).event()}
                                        : std::vector<v1::Event>();
  });
  return record;
}

TEST(Packing, AnyJobComesBackToTheBitWithItsSamplesStoredOnce) {
  for (int seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    const stored::Record record = RandomRecord(random);
    const stored::PackedJob packed = Pack(record, {});
    ASSERT_EQ(Must(JoinPieces(packed, false)).form(), stored::Record::SLIM) << seed;
    ASSERT_EQ(CanonicalBytes(Must(Unpack(packed))), CanonicalBytes(record)) << seed;
  }
}

TEST(Packing, WhatALaterAgentAddsToAPairIsKept) {
  std::mt19937 random(1);
  stored::Record record = RandomRecord(random);
  v1::Pair& pair = *record.mutable_entries(5)->mutable_event()->mutable_pair();
  v1::Pair::GetReflection()->MutableUnknownFields(&pair)->AddVarint(99, 7);
  const stored::PackedJob packed = Pack(record, {});
  EXPECT_EQ(packed.results_size(), 4);
  EXPECT_EQ(CanonicalBytes(Must(Unpack(packed))), CanonicalBytes(record));
}

}  // namespace
}  // namespace bench::archive
