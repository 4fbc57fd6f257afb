#pragma once

#include "base/files.h"

namespace bench {

// What code under test has left in a folder, taken once its processes are gone.
struct Inventory {
  // Follows no link. Anything but files, folders and links is a Failure, and so is a tree that is
  // too deep, or whose files are longer than `max_bytes` in all. `owner` starts the message.
  static absl::StatusOr<Inventory> Take(const fs::path& folder, const std::string& owner,
                                        int64_t max_bytes, const Cancelled& cancelled);

  // Changes when anything in the folder does, and reads no file's content.
  static std::string Stamp(const fs::path& folder);

  std::string digest;    // SHA-256 over names, kinds, contents and the targets of links.
  std::string incident;  // About a link that leaves the folder. It reads on from the owner's name.
};

}  // namespace bench
