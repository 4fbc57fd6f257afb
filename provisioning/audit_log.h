#pragma once

#include <map>
#include <vector>

#include "base/files.h"

namespace bench {

// One JSON object a line, each with the hash of the one before (docs/operating.md). The caller
// keeps other writers out.
class AuditLog {
 public:
  using Fields = std::map<std::string, std::string>;

  // Refuses a log whose chain is broken. `common` goes into each entry that is added.
  static absl::StatusOr<AuditLog> Open(const fs::path& file, Fields common);

  // It is on disk on return.
  absl::Status Add(const std::string& event, Fields fields = {});
  // The latest entry with that value of that field, or null.
  const Fields* Latest(const std::string& field, const std::string& value) const;
  // Whoever notes it elsewhere can tell later that the log was not cut or written anew.
  std::string LastHash() const { return entries_.empty() ? "" : entries_.back().at("hash"); }

 private:
  fs::path file_;
  Fields common_;
  std::string text_;
  std::vector<Fields> entries_;
};

}  // namespace bench
