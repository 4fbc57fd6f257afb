#include "controller/archive/maintenance.h"

#include "base/text.h"
#include "controller/archive/compaction.h"
#include "controller/archive/publication.h"

namespace bench::archive {
namespace {

void AddParts(const Manifest& manifest, stored::Storage& storage) {
  std::map<std::string, stored::Storage::Month, std::greater<>> months;
  for (const stored::Part& part : manifest.parts) {
    stored::Storage::Month& month = months[part.month()];
    month.set_month(part.month());
    month.set_jobs(month.jobs() + FileOf(part, "runs").rows());
    month.set_results(month.results() + FileOf(part, "results").rows());
    month.set_files(month.files() + part.files_size());
    month.set_bytes(month.bytes() + BytesOf(part));
  }
  for (const auto& [name, month] : months) {
    *storage.add_months() = month;
    storage.set_archived_jobs(storage.archived_jobs() + month.jobs());
    storage.set_archived_results(storage.archived_results() + month.results());
    storage.set_files(storage.files() + month.files());
    storage.set_bytes(storage.bytes() + month.bytes());
  }
}

}  // namespace

absl::Status Maintenance::Work(absl::Time settled_by, const Cancelled& cancelled) {
  RETURN_IF_ERROR(dataset_.RemoveUnneeded());
  RETURN_IF_ERROR(dataset_.attachments().Tidy());  // While the deletions are still known.
  RETURN_IF_ERROR(dataset_.InspectFiles(cancelled));
  RETURN_IF_ERROR(PublishSettled(dataset_, settled_by, cancelled));
  RETURN_IF_ERROR(Compact(dataset_, cancelled));
  return dataset_.InspectRows(cancelled);
}

absl::Status Maintenance::Run(bool all, absl::Time now, const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const auto writing, dataset_.AwaitWriter(cancelled));
  is_running_ = true;
  absl::Status outcome = Contained([&] {
    return Work(all ? absl::InfiniteFuture() : now - dataset_.settings().settled_after, cancelled);
  });
  // Also after a failure, when what is left over may be what fills the disk.
  outcome.Update(dataset_.RemoveUnneeded());
  outcome.Update(also_(cancelled));
  // An error is stored too, since an embedded controller is about to end.
  outcome.Update(dataset_.store().Transact([&](Tables& tables) {
    if (outcome.ok()) {
      ArchiveTables(tables).NoteMaintenance(now);
    } else if (!absl::IsCancelled(outcome)) {
      ArchiveTables(tables).NoteMaintenanceError(Printable(Message(outcome)));
    }
    return absl::OkStatus();
  }));
  is_running_ = false;
  const std::lock_guard lock(mutex_);
  last_try_ = now;
  if (!absl::IsCancelled(outcome)) last_outcome_ = outcome;
  return outcome;
}

absl::Time Maintenance::Due(absl::Time maintained) const {
  const absl::Duration every = dataset_.settings().every;
  const std::lock_guard lock(mutex_);
  return last_outcome_.ok() ? maintained + every : last_try_ + std::min(every, absl::Minutes(1));
}

absl::Status Maintenance::RunIfDue(absl::Time now, const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const ArchiveState state, dataset_.store().Get([](Tables& tables) {
    return ArchiveTables(tables).State();
  }));
  const absl::Time due = Due(state.maintained);
  const bool clock_was_set_back = due > now + 2 * dataset_.settings().every;
  if (now >= due || clock_was_set_back) return Run(/*all=*/false, now, cancelled);
  const std::lock_guard lock(mutex_);
  return last_outcome_;
}

absl::StatusOr<stored::Storage> Maintenance::Describe() {
  stored::Storage storage;
  ArchiveState state;
  Backlog backlog;
  absl::StatusOr<std::shared_ptr<const Manifest>> manifest;
  do {
    manifest = dataset_.Current();
    RETURN_IF_ERROR(dataset_.store().Transact([&](Tables& tables) {
      state = ArchiveTables(tables).State();
      backlog = ArchiveTables(tables).CountBacklog();
      return absl::OkStatus();
    }));
  } while (manifest.ok() && (*manifest)->generation != state.generation);

  storage.set_dataset(state.dataset);
  storage.set_folder(Printable(dataset_.folder().path().string()));
  // The folder is made only when it is first needed.
  const fs::path& folder = dataset_.folder().path();
  std::error_code unknown;
  const fs::space_info volume =
      fs::space(IsFolder(folder) ? folder : folder.parent_path(), unknown);
  if (!unknown) {
    storage.set_volume_bytes(static_cast<int64_t>(volume.capacity));
    storage.set_volume_free_bytes(static_cast<int64_t>(volume.available));
  }
  storage.set_hot_jobs(backlog.jobs);
  storage.set_hot_results(backlog.results);
  storage.set_pending_edits(backlog.edits);
  storage.set_is_maintaining(is_running_);
  if (state.maintained > absl::UnixEpoch()) {
    storage.set_maintained_at(absl::ToUnixMicros(state.maintained));
    storage.set_due_at(absl::ToUnixMicros(Due(state.maintained)));
  }
  ASSIGN_OR_RETURN(std::vector<std::string> damage, dataset_.DamagedRows());
  if (manifest.ok()) {
    AddParts(**manifest, storage);
    if (dataset_.SoundParts(**manifest, damage).size() < (*manifest)->parts.size())
      storage.set_problem(damage.back());
  } else {
    storage.set_problem(Printable(Message(manifest.status())));
  }
  storage.mutable_damage()->Add(damage.begin(), damage.end());
  if (!state.maintenance_error.empty()) storage.set_maintenance_error(state.maintenance_error);
  // A full disk keeps the error from being stored.
  const std::lock_guard lock(mutex_);
  if (!last_outcome_.ok()) storage.set_maintenance_error(Printable(Message(last_outcome_)));
  return storage;
}

}  // namespace bench::archive
