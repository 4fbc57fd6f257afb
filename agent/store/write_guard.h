#pragma once

#include <string>

namespace bench {

// Which requests to a plain-HTTP store may change something: those within one folder of a bucket.
struct WriteGuard {
  // Whether the request deletes what its body names, so that `Allows` needs that.
  static bool IsBulkDelete(const std::string& method, const std::string& target);
  // `target` is a path with its query.
  bool Allows(const std::string& method, const std::string& target, const std::string& body) const;

  std::string bucket_path;  // As in StoreAccess.
  std::string folder;       // With a last slash.
  bool is_read_only = false;
};

}  // namespace bench
