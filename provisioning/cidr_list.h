#pragma once

#include <vector>

#include "base/status.h"

namespace bench {

// The fewest networks that hold the same addresses as `entries`, IPv4 first. Refuses private ones,
// and a list that in all is wider than an IPv4 /16 or an IPv6 /32.
absl::StatusOr<std::vector<std::string>> MergeAllowedNetworks(
    const std::vector<std::string>& entries);

}  // namespace bench
