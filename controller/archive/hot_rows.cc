#include "controller/archive/hot_rows.h"

#include <google/protobuf/arena.h>

#include <span>
#include <unordered_map>

#include "controller/archive/packing.h"
#include "controller/jobs/assemble_report.h"

namespace bench::archive {
namespace {

constexpr size_t kMostBytesInBatch = 64 * kMiB;

absl::Status ReadEvents(Store& store, int64_t job, Tables::Events kind, stored::Record& record) {
  for (std::pair<int, int64_t> after;;) {
    ASSIGN_OR_RETURN(auto page, store.Get([&](Tables& tables) {
      return tables.EventsAfter(job, kind, after.first, after.second);
    }));
    if (page.empty()) return absl::OkStatus();
    for (auto& [attempt, event] : page) {
      after = {attempt, event.sequence()};
      stored::Record::Entry& entry = *record.add_entries();
      entry.set_attempt(attempt);
      *entry.mutable_event() = std::move(event);
    }
  }
}

absl::Status ReadHotJob(Store& store, int64_t job, stored::PackedJob& rows) {
  stored::Record record;
  std::optional<Sealed> packed;
  Job queued{.id = job};
  RETURN_IF_ERROR(store.Transact([&](Tables& tables) {
    packed = ArchiveTables(tables).FindPacked(job);
    if (packed) return absl::OkStatus();
    *record.mutable_report() = tables.Report(job);
    queued = tables.FindJob(job).value();
    tables.CheckEventCount(queued);
    return absl::OkStatus();
  }));
  if (packed)
    return packed->Open(rows, kPackedJobs.encoding) ? absl::OkStatus() : absl::DataLossError("");
  record.set_last_attempt(queued.parts.front().attempt);
  for (const Part& part : std::span(queued.parts).subspan(1))
    record.add_last_attempts_of_other_parts(part.attempt);
  RETURN_IF_ERROR(FillOutline(store, queued, *record.mutable_report()));
  stored::Record log;
  RETURN_IF_ERROR(ReadEvents(store, job, Tables::Events::kResults, record));
  RETURN_IF_ERROR(ReadEvents(store, job, Tables::Events::kLog, log));
  rows = Pack(record, log);
  return absl::OkStatus();
}

// Notes the damage, and gives what stands for the job in listings.
absl::StatusOr<stored::PackedJob> StandInFor(Store& store, int64_t job) {
  const Damage damage{job, "its results"};
  ASSIGN_OR_RETURN(Job known, store.Get([&](Tables& tables) {
    tables.Note(damage);
    return tables.FindJob(job).value_or(Job{.id = job});
  }));
  known.state = v1::FAILED;
  stored::Record record;
  *record.mutable_report() = BlankReport(known);
  record.mutable_report()->mutable_ending()->set_message(damage.Sentence());
  stored::PackedJob packed = Pack(record, {});
  packed.mutable_run()->set_summary(fmt::format("Job {} is damaged, and can't be read.", job));
  return packed;
}

template <typename Kind, typename Key>
std::vector<const Row*> Sorted(std::vector<const Kind*> rows, Key key) {
  std::ranges::sort(rows, {}, [&](const Kind* row) { return key(*row); });
  return {rows.begin(), rows.end()};
}

// Sorting pointers here takes a fraction of what DuckDB needs to sort rows with lists.
absl::Status AppendSorted(const std::vector<stored::PackedJob*>& jobs, Sql& sql,
                          const std::string& prefix) {
  std::vector<const stored::Run*> runs;
  std::vector<const stored::Result*> results;
  std::vector<const stored::Piece*> pieces;
  std::vector<const stored::Series*> catalog;
  std::unordered_map<int64_t, stored::Series*> listed;
  for (stored::PackedJob* packed : jobs) {
    runs.push_back(&packed->run());
    for (const stored::Result& result : packed->results()) results.push_back(&result);
    for (const stored::Piece& piece : packed->pieces()) pieces.push_back(&piece);
    for (stored::Series& series : *packed->mutable_series()) {
      const auto [first, is_new] = listed.try_emplace(series.id(), &series);
      // The greatest, as in Snapshot::Series, so that it does not depend on the batches.
      if (series.suite() > first->second->suite()) first->second->set_suite(series.suite());
      if (!is_new) continue;
      series.MergeFrom(packed->common());
      catalog.push_back(&series);
    }
  }
  RETURN_IF_ERROR(sql.Append(prefix + "runs", Sorted(runs, std::mem_fn(&stored::Run::job))));
  RETURN_IF_ERROR(sql.Append(prefix + "series", Sorted(catalog, std::mem_fn(&stored::Series::id))));
  RETURN_IF_ERROR(sql.Append(prefix + "records", Sorted(pieces, [](const stored::Piece& piece) {
                               return std::tuple(piece.is_log(), piece.job(), piece.number());
                             })));
  return sql.Append(prefix + "results", Sorted(results, [](const stored::Result& result) {
                      return std::tuple(result.series(), result.job(), result.is_candidate());
                    }));
}

}  // namespace

const std::vector<Kind>& Kinds() {
  static const std::vector<Kind> kinds = {
      {"results", "series, job, is_candidate", stored::Result::default_instance(), 16384},
      {"records", "is_log, job, number", stored::Piece::default_instance(), 2048},
      {"runs", "job", stored::Run::default_instance(), 16384},
      {"series", "id", stored::Series::default_instance(), 16384}};
  return kinds;
}

absl::Status CreateTables(Sql& sql, const std::string& prefix) {
  for (const Kind& kind : Kinds()) RETURN_IF_ERROR(sql.CreateTable(prefix + kind.name, kind.shape));
  return absl::OkStatus();
}

absl::StatusOr<size_t> LoadHotJobs(Store& store, std::span<const int64_t> jobs,
                                   int64_t enough_results, Sql& sql, const std::string& prefix,
                                   const std::function<bool(int64_t)>& keeps_damaged) {
  google::protobuf::ArenaOptions large_blocks;
  large_blocks.max_block_size = kMiB;
  google::protobuf::Arena arena(large_blocks);
  std::vector<stored::PackedJob*> batch;
  int64_t results = 0;
  size_t bytes = 0;
  size_t count = 0;
  for (const int64_t job : jobs) {
    if (results >= enough_results || bytes >= kMostBytesInBatch) break;
    ++count;
    auto& packed = *google::protobuf::Arena::CreateMessage<stored::PackedJob>(&arena);
    const absl::Status read = Contained([&] { return ReadHotJob(store, job, packed); });
    if (absl::IsUnavailable(read)) return read;
    if (!read.ok()) {
      ASSIGN_OR_RETURN(packed, StandInFor(store, job));
      if (!keeps_damaged(job)) continue;
    }
    batch.push_back(&packed);
    results += packed.results_size();
    bytes += packed.ByteSizeLong();
  }
  RETURN_IF_ERROR(AppendSorted(batch, sql, prefix));
  return count;
}

}  // namespace bench::archive
