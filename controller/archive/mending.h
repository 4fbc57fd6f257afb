// What can be done about the archive's lost files, which are those that are missing or damaged
// (docs/operating.md).
#pragma once

#include "controller/archive/dataset.h"
#include "proto/archive_service.pb.h"

namespace bench::archive {

// Replaces lost parts by new ones. All but the last call are for the holder of the writer's lock.
class Mender {
 public:
  Mender(Dataset& dataset, Cancelled cancelled)
      : dataset_(dataset), cancelled_(std::move(cancelled)) {}

  // Writes dataset.json again, if it is lost.
  absl::Status MendMarker();
  // Takes jobs from a restored backup, whose folder lies within ours. `id` was its dataset's.
  // Bad input if its jobs are those of another installation.
  absl::Status TakeFrom(Dataset& backup, const std::string& id);
  // Replaces each lost part whose jobs are all deleted or in that backup. With `gives_up`, also the
  // others, unless the backup was made after the loss, since an older one may have their jobs.
  absl::Status ReplaceLostParts(bool gives_up, stored::MendReceipt& receipt);

  // A lost part is no loss once all of its jobs are deleted.
  absl::Status DropDeletedParts();

 private:
  absl::StatusOr<std::vector<stored::Part>> LostParts();
  // That file's rows for SQL, or nothing if it is lost.
  std::optional<std::string> OwnRows(const Snapshot& ours, const stored::Part& part,
                                     const char* kind);
  // The same, of the backup's files of that month, or of all months if it is empty.
  std::optional<std::string> BackupRows(const Snapshot& ours, const std::string& month,
                                        const char* kind) const;
  // Where its files no longer tell, all the numbers that it may have had.
  absl::StatusOr<std::vector<int64_t>> JobsOf(const Snapshot& ours, const stored::Part& part);
  absl::Status WriteFromBackup(Snapshot& ours, const stored::Part& lost,
                               const std::vector<int64_t>& jobs, stored::Part& fresh);
  absl::Status Replace(const stored::Part& lost, bool gives_up, stored::MendReceipt& receipt);

  Dataset& dataset_;
  Cancelled cancelled_;
  std::string backup_folder_;  // Within ours, with a last slash.
  Manifest backup_;            // With its sound parts.
  std::set<std::string> lacked_by_backup_;
};

}  // namespace bench::archive
