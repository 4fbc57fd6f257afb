// Backups, on the client's machine (docs/operating.md).
#pragma once

#include <absl/time/time.h>

#include "base/files.h"
#include "client/archive_client.h"
#include "security/object_store/options.h"

namespace bench {

// A sentence for each thing that a backup lacks.
using BackupDamage = google::protobuf::RepeatedPtrField<std::string>;

struct SavedBackup {
  int64_t bytes = 0;
  BackupDamage damage;
};
// `folder` must be new or empty, and is afterwards whole or as it was. It also gets the CA's
// certificate `authority`, unless that is empty.
absl::StatusOr<SavedBackup> SaveBackup(Session& session, const fs::path& folder,
                                       const std::string& authority);

struct BackupSource {
  bool is_bucket() const { return place.find("://") != std::string::npos; }

  std::string place;             // A backup's folder, or s3://BUCKET/FOLDER.
  StorageOptions options;        // Of that bucket.
  std::optional<absl::Time> at;  // As BackupCatalog::Choose takes it.
  Notify say;                    // Tells which of the bucket's backups is taken.
};
absl::StatusOr<stored::BackupListing> ListBackups(const BackupSource& source);
// Fills an installation that has no jobs yet.
absl::StatusOr<stored::Storage> RestoreBackup(Session& session, const BackupSource& source);
// Puts the backup's CA and settings in `folder`, and the rest where the controller will load it.
absl::StatusOr<BackupDamage> RecreateInstallation(const BackupSource& source,
                                                  const std::string& passphrase,
                                                  const fs::path& folder);
// Brings back the archive's lost files, or else their jobs. `gives_up` is as in MendRequest. The
// source's place may be empty.
absl::StatusOr<stored::MendReceipt> MendArchive(Session& session, const BackupSource& source,
                                                bool gives_up);

}  // namespace bench
