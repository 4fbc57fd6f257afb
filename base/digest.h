#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace bench {

// In lower-case hex.
std::string Sha256(std::string_view bytes);
absl::StatusOr<std::string> Sha256OfFile(const fs::path& path);

// 32 hex digits that name `parts`. Moving text from one part to the next changes them.
std::string ContentKey(const std::vector<std::string>& parts);

// 32 hex digits that no other call gives.
std::string RandomKey();

}  // namespace bench
