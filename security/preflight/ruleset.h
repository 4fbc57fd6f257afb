#pragma once

#include <string>

#include "base/files.h"

namespace bench {

// The live nftables ruleset of this network namespace.
struct Ruleset {
  // Runs the helper.
  static absl::StatusOr<Ruleset> Read();
  static fs::path Helper();

  uint32_t generation = 0;       // Rises with every change, and with a reload of the same rules.
  std::string sha256;            // Of `nft list ruleset`.
  std::string stateless_sha256;  // Of `nft --stateless list ruleset`, which has no counts.
};

}  // namespace bench
