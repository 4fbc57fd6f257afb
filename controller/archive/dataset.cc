#include "controller/archive/dataset.h"

#include "base/text.h"
#include "controller/archive/hot_rows.h"

namespace bench::archive {

absl::StatusOr<std::shared_ptr<const Manifest>> Dataset::Current() {
  // First, since a commit goes to the database before it goes to the folder.
  ASSIGN_OR_RETURN(const std::optional<Marker> marker, folder_.ReadMarker());
  const std::lock_guard lock(manifest_mutex_);
  std::shared_ptr<const Manifest> current = manifest_;
  RETURN_IF_ERROR(store_.Transact([&](Tables& tables) {
    if (!current || current->generation != ArchiveTables(tables).State().generation)
      current = std::make_shared<Manifest>(Manifest::Read(tables));
    return absl::OkStatus();
  }));
  if (current != manifest_) held_.emplace_back(manifest_ = current);
  RETURN_IF_ERROR(folder_.CheckIdentity(marker, *current));
  return current;
}

absl::Status Dataset::CheckPart(const Manifest& manifest, const stored::Part& part) {
  for (const stored::File& file : part.files()) {
    const std::string name = manifest.PathOf(part, file);
    const absl::Status checked = folder_.CheckQuickly(name, file);
    if (checked.ok()) continue;
    const std::string jobs =
        part.first_job() == part.last_job()
            ? fmt::format("job {}", part.first_job())
            : fmt::format("{} of the jobs from {} to {}", FileOf(part, "runs").rows(),
                          part.first_job(), part.last_job());
    return absl::DataLossError(
        Printable(fmt::format("{} can't be read: {}", jobs, Message(checked))));
  }
  return absl::OkStatus();
}

absl::Status Dataset::CheckPartsOf(int64_t job, const Manifest& manifest) {
  for (const stored::Part& part : manifest.parts) {
    if (part.first_job() <= job && job <= part.last_job())
      RETURN_IF_ERROR(CheckPart(manifest, part));
  }
  return absl::OkStatus();
}

std::vector<const stored::Part*> Dataset::SoundParts(const Manifest& manifest,
                                                     std::vector<std::string>& damage) {
  std::vector<const stored::Part*> sound;
  for (const stored::Part& part : manifest.parts) {
    const absl::Status checked = CheckPart(manifest, part);
    checked.ok() ? sound.push_back(&part) : damage.push_back(Message(checked));
  }
  return sound;
}

absl::Status Dataset::InspectFiles(const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const auto manifest, Current());
  for (const stored::Part& part : manifest->parts) {
    if (cancelled && cancelled()) return Interrupted();
    for (const stored::File& file : part.files())
      folder_.CheckFully(manifest->PathOf(part, file), file).IgnoreError();
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> Dataset::DamagedRows() {
  return store_.Get([](Tables& tables) { return DamageNotes(tables).All(); });
}

absl::Status Dataset::InspectRows(const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const bool had_damage,
                   store_.Get([](Tables& tables) { return DamageNotes(tables).Clear(); }));
  if (had_damage) {
    // It may have been mended.
    const std::scoped_lock lock(view_mutex_, manifest_mutex_);
    mirrored_.reset();
    manifest_.reset();
  }
  return bench::InspectRows(store_, cancelled);
}

absl::StatusOr<Snapshot> Dataset::Connect(const Cancelled& cancelled) {
  Snapshot snapshot;
  ASSIGN_OR_RETURN(snapshot.manifest, Current());
  ASSIGN_OR_RETURN(snapshot.alias, folder_.Alias());
  const std::lock_guard lock(engine_mutex_);
  if (!engine_) {
    const std::string spill = snapshot.manifest->Spill();
    RETURN_IF_ERROR(RemoveTree(folder_.path() / spill));
    ASSIGN_OR_RETURN(engine_, Engine::Open(settings_, {snapshot.alias}, snapshot.alias + spill));
  }
  ASSIGN_OR_RETURN(snapshot.sql, Sql::Connect(*engine_, cancelled));
  return snapshot;
}

absl::Status Dataset::MirrorHotJobs(Sql& reader, const std::vector<HotJob>& hot) {
  // A reader that leaves stops this only between two batches, and the next goes on from there.
  ASSIGN_OR_RETURN(const auto sql, Sql::Connect(*engine_, {}));
  // After a failure, the next reader starts anew.
  std::optional<std::set<int64_t>> gone = std::exchange(mirrored_, std::nullopt);
  std::set<int64_t> kept;
  std::vector<int64_t> missing;
  for (const HotJob& job : hot) {
    if (gone && gone->erase(job.job) == 1) {
      kept.insert(job.job);
    } else {
      missing.push_back(job.job);
    }
  }
  if (!gone || (!gone->empty() && kept.empty())) {
    RETURN_IF_ERROR(CreateTables(*sql, "hot_"));
  } else if (!gone->empty()) {
    // New tables, since deleted rows would keep their memory.
    for (const char* kind : {"results", "records", "runs"}) {
      RETURN_IF_ERROR(sql->Run(
          fmt::format("CREATE OR REPLACE TABLE hot_{0} AS FROM hot_{0} WHERE job NOT IN {1}", kind,
                      SqlList({gone->begin(), gone->end()}))));
    }
    RETURN_IF_ERROR(
        sql->Run("CREATE OR REPLACE TABLE hot_series AS SELECT DISTINCT * FROM hot_series "
                 "WHERE id IN (SELECT series FROM hot_results)"));
  }
  std::span<const int64_t> left(missing);
  while (!left.empty() && !reader.IsCancelled()) {
    ASSIGN_OR_RETURN(const size_t added, LoadHotJobs(store_, left, settings_.results_in_batch, *sql,
                                                     "hot_", [](int64_t /*job*/) { return true; }));
    for (const int64_t job : left.first(added)) kept.insert(job);
    left = left.subspan(added);
  }
  mirrored_ = std::move(kept);
  return left.empty() ? absl::OkStatus() : Interrupted();
}

absl::Status Dataset::MirrorCatalogs(const Snapshot& snapshot) {
  std::vector<std::string> names(snapshot.parts.size());
  std::ranges::transform(snapshot.parts, names.begin(), &stored::Part::name);
  if (names == listed_) return absl::OkStatus();
  listed_.clear();
  ASSIGN_OR_RETURN(const auto sql, Sql::Connect(*engine_, {}));
  RETURN_IF_ERROR(snapshot.LoadCatalogs(*sql));
  listed_ = std::move(names);
  return absl::OkStatus();
}

absl::StatusOr<Snapshot> Dataset::Read(const Cancelled& cancelled) {
  std::unique_lock lock(view_mutex_);
  ASSIGN_OR_RETURN(Snapshot snapshot, Connect(cancelled));
  snapshot.parts = SoundParts(*snapshot.manifest, snapshot.damage);
  std::vector<HotJob> hot;
  RETURN_IF_ERROR(store_.Transact([&](Tables& tables) {
    hot = ArchiveTables(tables).HotJobs();
    snapshot.edits = ArchiveTables(tables).AllEdits();
    snapshot.excluded = ArchiveTables(tables).AllExclusions();
    return absl::OkStatus();
  }));
  RETURN_IF_ERROR(MirrorHotJobs(*snapshot.sql, hot));
  RETURN_IF_ERROR(MirrorCatalogs(snapshot));
  // From its first read on, a transaction sees no later change.
  RETURN_IF_ERROR(snapshot.sql->Run("BEGIN; FROM hot_runs LIMIT 1"));
  lock.unlock();

  if (!snapshot.edits.empty()) RETURN_IF_ERROR(LoadEdits(*snapshot.sql, snapshot.edits));
  ASSIGN_OR_RETURN(const std::vector<std::string> rows, DamagedRows());
  snapshot.damage.insert(snapshot.damage.end(), rows.begin(), rows.end());
  return snapshot;
}

absl::StatusOr<std::unique_lock<std::timed_mutex>> Dataset::AwaitWriter(
    const Cancelled& cancelled) {
  std::unique_lock lock(writer_, std::defer_lock);
  // ThreadSanitizer does not see a lock that is taken by the steady clock.
  while (!lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(50))) {
    if (cancelled && cancelled()) return Interrupted();
  }
  return lock;
}

absl::Status Dataset::Commit(const std::function<absl::Status(Tables&)>& change) {
  std::unique_lock lock(view_mutex_);
  RETURN_IF_ERROR(store_.Transact([&](Tables& tables) {
    RETURN_IF_ERROR(change(tables));
    ArchiveTables(tables).AdvanceGeneration();
    return absl::OkStatus();
  }));
  lock.unlock();
  ASSIGN_OR_RETURN(const auto current, Current());
  return folder_.WriteMarker(*current);
}

absl::Status Dataset::RemoveUnneeded() {
  ASSIGN_OR_RETURN(const auto current, Current());
  const auto write_marker = [&] {
    return current->generation > 0 ? folder_.WriteMarker(*current) : absl::OkStatus();
  };
  // On a full disk it fails, and what is removed next may make the room for it.
  const absl::Status marked = write_marker();
  std::set<std::string> needed;
  {
    const std::lock_guard lock(manifest_mutex_);
    held_.remove_if([&](const std::weak_ptr<const Manifest>& weak) {
      const auto manifest = weak.lock();
      if (manifest) needed.merge(manifest->Paths());
      return !manifest;
    });
  }
  if (const std::lock_guard lock(engine_mutex_); !engine_)
    RETURN_IF_ERROR(RemoveTree(folder_.path() / current->Spill()));
  RETURN_IF_ERROR(folder_.RemoveAllBut(*current, needed));
  return marked.ok() ? marked : write_marker();
}

}  // namespace bench::archive
