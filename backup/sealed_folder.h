// A folder's small files as one message, which only a passphrase opens. It is JSON within CMS
// (RFC 5083), so `openssl cms -decrypt -inform DER -pwri_password` opens it too.
#pragma once

#include <vector>

#include "base/files.h"

namespace bench {

// Refuses more than 2 MiB.
absl::StatusOr<std::string> SealFolder(const fs::path& folder,
                                       const std::vector<fs::path>& left_out,
                                       const std::string& passphrase);
// The files are for their owner alone.
absl::Status UnsealFolder(const std::string& sealed, const std::string& passphrase,
                          const fs::path& folder);

}  // namespace bench
