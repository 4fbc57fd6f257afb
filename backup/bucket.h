// Backups in an S3 bucket (docs/operating.md). Files are stored in pieces, each under its digest,
// so a file that did not change is not sent again. A catalog lists the backups and their pieces.
#pragma once

#include "backup/catalog.h"
#include "security/object_store/access.h"

namespace bench {

class BackupBucket {
 public:
  // `url` is s3://BUCKET/FOLDER. Bad input if the options lack the endpoint, region or keys.
  static absl::StatusOr<StoreAccess> AccessTo(const std::string& url, StorageOptions options);
  static absl::StatusOr<BackupBucket> Open(const StoreAccess& access, const Cancelled& cancelled);

  const BackupCatalog& catalog() const { return catalog_; }
  // Writes the backup's files to `folder`, and those that it lacks if another backup has them.
  absl::Status Fetch(const KeptBackup& backup, const fs::path& folder);
  // Writes that file to `folder`, if any backup has a sound copy.
  absl::Status FetchCopy(const std::string& name, const fs::path& folder);

  // Appends to a file of the next backup.
  absl::Status Add(const std::string& name, const std::string& data);
  // Lists that backup, and removes those that it makes needless.
  absl::Status Finish(absl::Time now, int keep);

 private:
  BackupBucket(StoreAccess access, const Cancelled& cancelled)
      : access_(std::move(access)), client_(cancelled) {}
  // NotFound if the bucket has no such object.
  absl::StatusOr<Response> Ask(const std::string& method, const std::string& key,
                               const std::string& body = "");
  absl::StatusOr<BackupCatalog> ReadCatalogAt(const std::string& key);
  absl::Status ReadCatalog();
  // These three give DataLoss if a piece is missing or damaged.
  absl::StatusOr<std::string> FetchPiece(const std::string& digest);
  absl::Status FetchFile(const std::vector<std::string>& pieces, const fs::path& file);
  absl::Status FetchIndex(KeptBackup& backup);

  StoreAccess access_;
  HttpClient client_;
  BackupCatalog catalog_;
  KeptBackup next_;
};

}  // namespace bench
