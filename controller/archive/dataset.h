// The database and the folder as one body of results (docs/architecture.md). Any thread may call
// it.
#pragma once

#include <list>

#include "controller/archive/attachments.h"
#include "controller/archive/snapshot.h"
#include "controller/store/store.h"

namespace bench::archive {

class Dataset {
 public:
  // Touches neither yet, so a controller that reads no history never starts DuckDB.
  Dataset(Store& store, Settings settings)
      : store_(store), settings_(std::move(settings)), folder_(settings_.folder) {}

  Store& store() { return store_; }
  const Settings& settings() const { return settings_; }
  Folder& folder() { return folder_; }
  Attachments attachments() const { return {store_, settings_.attachments}; }

  // As the database has it now. Fails if the folder is not the database's.
  absl::StatusOr<std::shared_ptr<const Manifest>> Current();
  // Fails if one of its files is missing or damaged.
  absl::Status CheckPart(const Manifest& manifest, const stored::Part& part);
  // The same, for every part that may have the job.
  absl::Status CheckPartsOf(int64_t job, const Manifest& manifest);
  // The parts that pass that check. The others are described in `damage`.
  std::vector<const stored::Part*> SoundParts(const Manifest& manifest,
                                              std::vector<std::string>& damage);
  // Hashes even the files that look untouched, so that those checks find what a disk did silently.
  absl::Status InspectFiles(const Cancelled& cancelled);
  // The sentences of the rows that have been found damaged.
  absl::StatusOr<std::vector<std::string>> DamagedRows();
  // Forgets those, and reads all rows again. It is for the holder of the writer's lock, so that no
  // backup passes for whole meanwhile.
  absl::Status InspectRows(const Cancelled& cancelled);

  absl::StatusOr<Snapshot> Read(const Cancelled& cancelled);
  // Without files or hot rows, which makes it fit only for a holder of the writer's lock.
  absl::StatusOr<Snapshot> Connect(const Cancelled& cancelled);

  // Whoever adds or removes files holds it. No reader does, so none can hold a writer up.
  absl::StatusOr<std::unique_lock<std::timed_mutex>> AwaitWriter(const Cancelled& cancelled);
  // These two are for that holder. The first is one transaction, which readers see whole or not.
  absl::Status Commit(const std::function<absl::Status(Tables&)>& change);
  // Removes the files that neither the database nor any reader needs.
  absl::Status RemoveUnneeded();

  // Held from checking that a job is there until its edit is stored.
  std::mutex& editor() { return editor_; }

 private:
  absl::Status MirrorHotJobs(Sql& reader, const std::vector<HotJob>& hot);
  // Opening two files of each part would be most of a read's time.
  absl::Status MirrorCatalogs(const Snapshot& snapshot);

  Store& store_;
  const Settings settings_;
  Folder folder_;
  std::timed_mutex writer_;
  std::mutex editor_;

  std::mutex manifest_mutex_;
  std::shared_ptr<const Manifest> manifest_;
  std::list<std::weak_ptr<const Manifest>> held_;

  std::mutex engine_mutex_;
  std::unique_ptr<Engine> engine_;

  // Keeps a commit from falling between a reader's look at the parts and at the hot jobs.
  std::mutex view_mutex_;
  std::optional<std::set<int64_t>> mirrored_;  // The jobs in DuckDB's hot_ tables.
  std::vector<std::string> listed_;            // The parts in its listed_ tables.
};

}  // namespace bench::archive
