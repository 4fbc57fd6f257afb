#include "controller/archive/mending.h"

#include "controller/archive/compaction.h"
#include "controller/archive/publication.h"

namespace bench::archive {

absl::Status Mender::MendMarker() {
  const absl::Status current = dataset_.Current().status();
  if (!absl::IsDataLoss(current)) return current;
  ASSIGN_OR_RETURN(const Manifest manifest, dataset_.store().Get(Manifest::Read));
  // With a marker, maintenance would remove them.
  const std::vector<fs::path> unlisted = dataset_.folder().FilesBut(manifest, manifest.Paths());
  if (unlisted.empty()) return dataset_.folder().WriteMarker(manifest);
  return Failure(
      "the database does not list {}, so it may be older than the archive. Use the current "
      "database, or move that file away.",
      unlisted[0].string());
}

absl::StatusOr<std::vector<stored::Part>> Mender::LostParts() {
  ASSIGN_OR_RETURN(const auto manifest, dataset_.Current());
  std::vector<stored::Part> lost;
  for (const stored::Part& part : manifest->parts) {
    if (!dataset_.CheckPart(*manifest, part).ok()) lost.push_back(part);
  }
  return lost;
}

std::optional<std::string> Mender::OwnRows(const Snapshot& ours, const stored::Part& part,
                                           const char* kind) {
  const stored::File& file = FileOf(part, kind);
  if (!dataset_.folder().CheckFully(ours.manifest->PathOf(part, file), file).ok())
    return std::nullopt;
  return FilesSql(ours.alias, *ours.manifest, {&part}, kind);
}

std::optional<std::string> Mender::BackupRows(const Snapshot& ours, const std::string& month,
                                              const char* kind) const {
  std::vector<const stored::Part*> parts;
  for (const stored::Part& part : backup_.parts) {
    if (month.empty() || part.month() == month) parts.push_back(&part);
  }
  if (parts.empty()) return std::nullopt;
  return FilesSql(ours.alias + backup_folder_, backup_, parts, kind);
}

absl::Status Mender::TakeFrom(Dataset& backup, const std::string& id) {
  // So that all of its sound jobs are in files, with their edits.
  RETURN_IF_ERROR(PublishSettled(backup, absl::InfiniteFuture(), cancelled_));
  RETURN_IF_ERROR(Compact(backup, cancelled_));
  ASSIGN_OR_RETURN(const auto manifest, backup.Current());
  backup_folder_ = RelativeTo(backup.folder().path(), dataset_.folder().path()).string() + "/";
  backup_ = {manifest->dataset};
  for (const stored::Part& part : manifest->parts) {
    if (backup.CheckPart(*manifest, part).ok()) {
      backup_.parts.push_back(part);
    } else {
      lacked_by_backup_.insert(part.name());
    }
  }

  ASSIGN_OR_RETURN(const Snapshot ours, dataset_.Read(cancelled_));
  ASSIGN_OR_RETURN(const std::vector<stored::Part> lost, LostParts());
  std::string runs = "FROM " + ours.Stored("runs");
  for (const stored::Part& part : lost) {
    if (const auto own = OwnRows(ours, part, "runs")) runs += " UNION ALL FROM " + *own;
  }
  const std::optional<std::string> theirs = BackupRows(ours, "", "runs");
  if (!theirs) return absl::OkStatus();
  // A restore changes the dataset's id, so the jobs that both have must also tell.
  ASSIGN_OR_RETURN(const std::vector<int64_t> shared,
                   ours.sql->Numbers(fmt::format(
                       "SELECT count(*), count(*) FILTER (a.submitted_at != b.submitted_at) "
                       "FROM ({}) a JOIN {} b USING (job)",
                       runs, *theirs)));
  if (shared[1] == 0 && (shared[0] > 0 || id == ours.manifest->dataset)) return absl::OkStatus();
  return BadInput("the backup has the jobs of another installation. Choose one of this one's.");
}

absl::StatusOr<std::vector<int64_t>> Mender::JobsOf(const Snapshot& ours,
                                                    const stored::Part& part) {
  for (const char* kind : {"runs", "records"}) {
    if (const auto rows = OwnRows(ours, part, kind))
      return ours.sql->Numbers(fmt::format("SELECT DISTINCT job FROM {} ORDER BY 1", *rows));
  }
  return ours.sql->Numbers(fmt::format("FROM range({}, {}) EXCEPT SELECT job FROM {} ORDER BY 1",
                                       part.first_job(), part.last_job() + 1, ours.Stored("runs")));
}

absl::Status Mender::WriteFromBackup(Snapshot& ours, const stored::Part& lost,
                                     const std::vector<int64_t>& jobs, stored::Part& fresh) {
  const auto theirs = [&](const char* kind) {
    return BackupRows(ours, lost.month(), kind).value_or("");
  };
  std::map<std::string, std::string> rows;
  for (const char* kind : {"results", "records", "runs"})
    rows[kind] = fmt::format("(FROM {} WHERE job IN {})", theirs(kind), SqlList(jobs));
  // Ours have the notes and corrections that were made since the backup.
  if (const auto runs = OwnRows(ours, lost, "runs")) {
    rows["runs"] = fmt::format(
        "(SELECT a.* REPLACE (b.results AS results, b.checksum AS checksum) "
        "FROM {} a JOIN {} b ON a.job = b.job)",
        *runs, rows["runs"]);
  }
  rows["series"] = SeriesOfSql(theirs("series"), rows["results"]);
  fresh.set_month(lost.month());
  return WritePart(dataset_, ours, rows, /*are_sorted=*/false, fresh);
}

absl::Status Mender::Replace(const stored::Part& lost, bool gives_up,
                             stored::MendReceipt& receipt) {
  ASSIGN_OR_RETURN(Snapshot ours, dataset_.Read(cancelled_));
  ASSIGN_OR_RETURN(const std::vector<int64_t> jobs, JobsOf(ours, lost));
  std::set<int64_t> wanted(jobs.begin(), jobs.end());
  for (const auto& [version, edit] : ours.edits) {
    if (edit.deleted()) wanted.erase(edit.job());
  }
  std::vector<int64_t> found;
  if (const auto theirs = BackupRows(ours, lost.month(), "runs")) {
    ASSIGN_OR_RETURN(found, ours.sql->Numbers("SELECT job FROM " + *theirs + " ORDER BY 1"));
    std::erase_if(found, [&](int64_t job) { return !wanted.contains(job); });
  }
  if (found.size() < wanted.size() && !gives_up) return absl::OkStatus();

  stored::Part fresh;
  if (!found.empty()) RETURN_IF_ERROR(WriteFromBackup(ours, lost, found, fresh));
  // The edits of the jobs that are gone now. A job that it may not have had keeps its own.
  const int64_t had = FileOf(lost, "runs").rows();
  Edits spent = ours.edits;
  std::erase_if(spent, [&](const auto& edit) {
    return std::ssize(jobs) != had || !std::ranges::binary_search(jobs, edit.second.job()) ||
           std::ranges::binary_search(found, edit.second.job());
  });
  RETURN_IF_ERROR(dataset_.Commit([&](Tables& tables) {
    ArchiveTables archive(tables);
    archive.RemovePart(lost.name());
    if (!found.empty()) archive.PutPart(fresh);
    archive.RemoveEdits(spent);
    return absl::OkStatus();
  }));
  const int64_t deleted = std::ssize(jobs) - std::ssize(wanted);
  receipt.set_jobs(receipt.jobs() + std::ssize(found));
  receipt.set_jobs_given_up(receipt.jobs_given_up() +
                            std::max<int64_t>(had - deleted - std::ssize(found), 0));
  return absl::OkStatus();
}

absl::Status Mender::ReplaceLostParts(bool gives_up, stored::MendReceipt& receipt) {
  ASSIGN_OR_RETURN(const std::vector<stored::Part> lost, LostParts());
  for (const stored::Part& part : lost)
    RETURN_IF_ERROR(Replace(part, gives_up && !lacked_by_backup_.contains(part.name()), receipt));
  return absl::OkStatus();
}

absl::Status Mender::DropDeletedParts() {
  ASSIGN_OR_RETURN(const std::vector<stored::Part> lost, LostParts());
  if (lost.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto writing, dataset_.AwaitWriter(cancelled_));
  stored::MendReceipt unused;
  return ReplaceLostParts(/*gives_up=*/false, unused);
}

}  // namespace bench::archive
