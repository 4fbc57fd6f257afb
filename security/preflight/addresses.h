#pragma once

#include <string>
#include <vector>

#include "base/status.h"

namespace bench {

// Whether the internet routes to it. In host byte order.
bool IsPublicIpv4(uint32_t address);

// Each as "ADDRESS on INTERFACE", whatever its scope, and whether or not the interface is up.
absl::StatusOr<std::vector<std::string>> FindPublicIpv4();

}  // namespace bench
