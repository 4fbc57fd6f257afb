#include "controller/archive/publication.h"

#include <deque>
#include <future>

#include "base/digest.h"
#include "controller/archive/hot_rows.h"

namespace bench::archive {
namespace {

// Bounds the transaction that takes them out of the database.
constexpr size_t kMostJobsInBatch = 5000;
// Each takes memory outside DuckDB's budget.
constexpr int kMostBatchesAtOnce = 2;

std::string NewName() { return RandomKey().substr(0, 16); }

std::string MonthOf(const HotJob& job) {
  return absl::FormatTime("%Y-%m", job.submitted, absl::UTCTimeZone());
}

// A read of one series looks at every group of every file, so larger files get larger groups.
int64_t RowsInGroup(const Kind& kind, const Settings& settings) {
  constexpr int kGroupsInFullFile = 64;
  const bool has_results = &kind.shape == &stored::Result::default_instance();
  return std::max<int64_t>(kind.rows_in_group,
                           has_results ? settings.ResultsInFile() / kGroupsInFullFile : 0);
}

// Gives the number of rows, if each is in both and the file has no others.
absl::StatusOr<int64_t> Compare(Sql& sql, const Kind& kind, const std::string& rows,
                                bool are_sorted, const std::string& file) {
  std::string differs = "false";
  for (int i = 0; i < kind.shape.GetDescriptor()->field_count(); ++i) {
    differs += fmt::format(" OR ours.{0} IS DISTINCT FROM theirs.{0}",
                           kind.shape.GetDescriptor()->field(i)->name());
  }
  ASSIGN_OR_RETURN(
      const std::vector<int64_t> counts,
      sql.Numbers(fmt::format(
          "SELECT count(*), count(*) FILTER ({3}), (SELECT count(*) FROM {0}), (SELECT count(*) "
          "FROM {1}) FROM {0} ours {2}",
          rows, file,
          are_sorted ? "POSITIONAL JOIN " + file + " theirs"
                     : fmt::format("FULL JOIN {} theirs USING ({})", file, kind.key),
          differs)));
  if (counts[1] == 0 && counts[2] == counts[0] && counts[3] == counts[0]) return counts[0];
  return absl::DataLossError(fmt::format(
      "a new file of {} does not hold what was written, and was not used. Check the disk.",
      kind.name));
}

// In short transactions, for as long as `step` says that there is more.
absl::Status RepeatInShortTransactions(Store& store, bool (ArchiveTables::*step)(),
                                       const Cancelled& cancelled) {
  while (!cancelled || !cancelled()) {
    ASSIGN_OR_RETURN(const bool has_more,
                     store.Get([&](Tables& tables) { return (ArchiveTables(tables).*step)(); }));
    if (!has_more) return absl::OkStatus();
    // A mutex favours the thread that has just let go of it.
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return Interrupted();
}

// Jobs of one month.
struct Batch {
  std::vector<int64_t> jobs;
  int64_t results = 0;
  std::set<int64_t> damaged;  // They stay in the database, until they are mended or deleted.
  stored::Part part;
};

// One that was deleted does not wait, since compaction is what removes it.
std::vector<HotJob> SettledJobs(Tables& tables, absl::Time settled_by) {
  std::set<int64_t> deleted;
  for (const auto& [version, edit] : ArchiveTables(tables).AllEdits()) {
    if (edit.deleted()) deleted.insert(edit.job());
  }
  std::vector<HotJob> hot = ArchiveTables(tables).HotJobs();
  std::erase_if(hot, [&](const HotJob& job) {
    return job.settled > settled_by && !deleted.contains(job.job);
  });
  return hot;
}

std::deque<Batch> PlanBatches(const std::vector<HotJob>& hot, int64_t results_in_batch) {
  std::deque<Batch> batches;
  for (const HotJob& job : hot) {
    const std::string month = MonthOf(job);
    if (batches.empty() || batches.back().part.month() != month ||
        batches.back().results >= results_in_batch ||
        batches.back().jobs.size() == kMostJobsInBatch) {
      batches.emplace_back().part.set_month(month);
    }
    batches.back().jobs.push_back(job.job);
    batches.back().results += job.results;
  }
  return batches;
}

// Gives how many of its jobs it has dealt with. Long logs can leave some over.
absl::StatusOr<size_t> WriteBatch(Dataset& dataset, Batch& batch, const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(Snapshot session, dataset.Connect(cancelled));
  RETURN_IF_ERROR(CreateTables(*session.sql, "temp.new_"));
  const auto is_deleted = [&](int64_t job) {
    const auto deleted =
        dataset.store().Get([&](Tables& tables) { return ArchiveTables(tables).IsDeleted(job); });
    if (!deleted.value_or(false)) batch.damaged.insert(job);
    return deleted.value_or(false);
  };
  ASSIGN_OR_RETURN(const size_t count,
                   LoadHotJobs(dataset.store(), batch.jobs, dataset.settings().results_in_batch,
                               *session.sql, "temp.new_", is_deleted));
  if (batch.damaged.size() == count) return count;
  std::map<std::string, std::string> rows;
  for (const Kind& kind : Kinds()) rows[kind.name] = fmt::format("temp.new_{}", kind.name);
  RETURN_IF_ERROR(WritePart(dataset, session, rows, /*are_sorted=*/true, batch.part));
  return count;
}

// Writes the next batches while it commits one, since each keeps only one thread busy.
absl::Status PublishAll(Dataset& dataset, std::deque<Batch> waiting, const Cancelled& cancelled) {
  const size_t at_once = dataset.settings().threads == 1 ? 1 : kMostBatchesAtOnce;
  std::list<std::pair<Batch, std::future<absl::StatusOr<size_t>>>> writing;
  const auto start_more = [&] {
    for (; writing.size() < at_once && !waiting.empty(); waiting.pop_front()) {
      auto& [batch, count] =
          writing.emplace_back(std::move(waiting.front()), std::future<absl::StatusOr<size_t>>());
      count =
          std::async(std::launch::async, WriteBatch, std::ref(dataset), std::ref(batch), cancelled);
    }
  };
  for (start_more(); !writing.empty();) {
    ASSIGN_OR_RETURN(const size_t count, writing.front().second.get());
    Batch batch = std::move(writing.front().first);
    writing.pop_front();
    std::vector<int64_t> written(batch.jobs.begin(),
                                 batch.jobs.begin() + static_cast<ptrdiff_t>(count));
    batch.jobs.erase(batch.jobs.begin(), batch.jobs.begin() + std::ssize(written));
    std::erase_if(written, [&](int64_t job) { return batch.damaged.erase(job) == 1; });
    if (!batch.jobs.empty()) waiting.push_front(batch);
    start_more();
    if (written.empty()) continue;
    RETURN_IF_ERROR(dataset.Commit([&](Tables& tables) {
      ArchiveTables(tables).PutPart(batch.part);
      ArchiveTables(tables).RemoveHot(written);
      return absl::OkStatus();
    }));
    RETURN_IF_ERROR(RepeatInShortTransactions(dataset.store(), &ArchiveTables::Sweep, cancelled));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status WritePart(Dataset& dataset, Snapshot& session,
                       const std::map<std::string, std::string>& rows, bool are_sorted,
                       stored::Part& part) {
  const Manifest& manifest = *session.manifest;
  Folder& folder = dataset.folder();

  RETURN_IF_ERROR(MakeFolders(folder.path() / manifest.Staging()));
  part.set_name(NewName());
  for (const Kind& kind : Kinds()) {
    if (!rows.contains(kind.name)) continue;
    const auto old = std::ranges::find(*part.mutable_files(), kind.name, &stored::File::kind);
    stored::File& file = old == part.mutable_files()->end() ? *part.add_files() : *old;
    file.set_kind(kind.name);
    file.set_name(part.name());
    const std::string staged =
        fmt::format("{}/{}-{}.staged", manifest.Staging(), kind.name, part.name());
    RETURN_IF_ERROR(session.sql->Run(fmt::format(
        "COPY (FROM {} {}) TO {} (FORMAT parquet, COMPRESSION zstd, PARQUET_VERSION v2, "
        "ROW_GROUP_SIZE {}, KV_METADATA {{delta_bench_format: '1'}})",
        rows.at(kind.name), are_sorted ? "" : std::string("ORDER BY ") + kind.key,
        SqlText(session.alias + staged), RowsInGroup(kind, dataset.settings()))));
    ASSIGN_OR_RETURN(const int64_t count,
                     Compare(*session.sql, kind, rows.at(kind.name), are_sorted,
                             "read_parquet(" + SqlText(session.alias + staged) + ")"));
    file.set_rows(count);
    RETURN_IF_ERROR(folder.Place(folder.path() / staged, manifest.PathOf(part, file), file));
  }
  ASSIGN_OR_RETURN(const std::vector<int64_t> range,
                   session.sql->Numbers("SELECT min(job), max(job) FROM " + rows.at("runs")));
  part.set_first_job(range[0]);
  part.set_last_job(range[1]);
  return absl::OkStatus();
}

absl::Status PublishSettled(Dataset& dataset, absl::Time settled_by, const Cancelled& cancelled) {
  RETURN_IF_ERROR(RepeatInShortTransactions(dataset.store(), &ArchiveTables::Sweep, cancelled));
  ASSIGN_OR_RETURN(const std::vector<HotJob> hot, dataset.store().Get([&](Tables& tables) {
    return SettledJobs(tables, settled_by);
  }));
  std::deque<Batch> batches = PlanBatches(hot, dataset.settings().results_in_batch);
  if (batches.empty()) return absl::OkStatus();
  // Claims the folder, before it has anything of ours.
  ASSIGN_OR_RETURN(const auto manifest, dataset.Current());
  RETURN_IF_ERROR(dataset.folder().WriteMarker(*manifest));
  RETURN_IF_ERROR(PublishAll(dataset, std::move(batches), cancelled));
  return RepeatInShortTransactions(dataset.store(), &ArchiveTables::Shrink, cancelled);
}

}  // namespace bench::archive
