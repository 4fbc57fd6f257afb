#pragma once

#include <string>

namespace bench {

// By their numbers, so 1.9 is older than 1.10. A pre-release, such as 1.8rc1, is older than 1.8.
bool IsOlderVersion(const std::string& a, const std::string& b);

}  // namespace bench
