// A backup's folder, on the client's machine (docs/operating.md).
#pragma once

#include "base/files.h"
#include "client/archive_client.h"
#include "security/object_store/options.h"

namespace bench {

struct SavedBackup {
  int64_t bytes = 0;
  google::protobuf::RepeatedPtrField<std::string> damage;  // What it lacks.
};
// `folder` must be new or empty, and is afterwards whole or as it was.
absl::StatusOr<SavedBackup> SaveBackup(Session& session, const fs::path& folder);
// Fills an installation that has no jobs yet.
absl::StatusOr<stored::Storage> RestoreBackup(Session& session, const fs::path& folder);

struct BackupSource {
  std::string place;       // A backup's folder, or s3://BUCKET/FOLDER for the newest there.
  StorageOptions options;  // Of that bucket.
  std::string passphrase;
};
// Puts the backup's CA and settings in `folder`, and the rest where the controller will load it.
absl::Status RecreateInstallation(const BackupSource& source, const fs::path& folder);

}  // namespace bench
