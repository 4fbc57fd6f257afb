// Backups in an S3 bucket (docs/operating.md). Files are stored in pieces, each under its digest,
// so a file that did not change is not sent again. One object lists the backups and their pieces.
#pragma once

#include <absl/time/time.h>

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "security/object_store/access.h"

namespace bench {

class BackupBucket {
 public:
  // `url` is s3://BUCKET/FOLDER. Bad input if the options lack the endpoint, region or keys.
  static absl::StatusOr<StoreAccess> AccessTo(const std::string& url, StorageOptions options);
  static absl::StatusOr<BackupBucket> Open(const StoreAccess& access, const Cancelled& cancelled);

  // When the newest backup was made, if there is one.
  std::optional<absl::Time> NewestTime() const;
  // Writes the files of the newest backup to `folder`.
  absl::Status FetchNewest(const fs::path& folder);

  // Appends to a file of the next backup.
  absl::Status Add(const std::string& name, const std::string& data);
  // Lists that backup, and removes all but the newest `keep`.
  absl::Status Finish(absl::Time now, size_t keep);

 private:
  BackupBucket(StoreAccess access, const Cancelled& cancelled)
      : access_(std::move(access)), client_(cancelled) {}
  // NotFound for a 404.
  absl::StatusOr<std::string> Ask(const std::string& method, const std::string& key,
                                  const std::string& body = "");

  StoreAccess access_;
  HttpClient client_;
  nlohmann::json backups_ = nlohmann::json::array();  // The oldest first.
  nlohmann::json next_files_ = nlohmann::json::object();
};

}  // namespace bench
