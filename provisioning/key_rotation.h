#pragma once

#include "provisioning/audit_log.h"

namespace bench {

// Replaces the Vultr API key. A repeat goes on with the key in `new_key_file`.
struct KeyRotation {
  // Gives the steps that are left for a person. Without `new_key_file`, that is all of them.
  absl::StatusOr<std::vector<std::string>> Run(AuditLog& audit) const;

  std::string api_url;
  std::string old_key;
  std::string old_key_id;  // Without it, the old key is not retired.
  fs::path new_key_file;
  std::string store_command;  // Gets the new key as its input. Without it, the old key stays too.
  Notify say;
  Cancelled cancelled;
};

}  // namespace bench
