#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/status.h"

namespace bench {

// The running programs and scripts that have one of `names`, each as "NAME (process PID)". Names
// match whole, however long. Fails if other users' processes are hidden.
absl::StatusOr<std::vector<std::string>> FindProcesses(const std::set<std::string>& names);

}  // namespace bench
