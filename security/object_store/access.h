// Where an object store is, and whether the options can get in without asking any other host.
#pragma once

#include "base/http_client.h"
#include "security/object_store/options.h"

namespace bench {

// Whose scheme the URL has: s3, gcs or azure. Empty for any other.
std::string BackendOf(const std::string& url);

// The option `table_root`, such as s3://bucket/some/folder.
struct TableRoot {
  // `backend` is s3, gcs or azure.
  static absl::StatusOr<TableRoot> Read(const std::string& backend, const StorageOptions& options);

  std::string url;  // Without a last slash.
  std::string bucket;
  std::string folder;  // Empty, or with a last slash.
};

struct StoreAccess {
  // Needs an endpoint and static credentials. Without either, a client would ask the machine's
  // metadata service.
  static absl::StatusOr<StoreAccess> Read(const std::string& backend,
                                          const StorageOptions& options);

  bool is_plain_http() const { return origin.scheme == "http"; }

  TableRoot root;
  Origin origin;
  bool is_tunnelled = false;  // Its TLS is to be passed through unread.
  bool verifies_certificate = true;
  std::string bucket_path;  // In a request, such as "/bucket". Empty if the host names the bucket.
  StorageOptions options;   // For the harness.
  S3Signer signer;          // Only of S3.
  std::map<std::string, std::string> variables;
  std::vector<std::string> secrets;
};

}  // namespace bench
