#pragma once

#include <map>

#include "base/git.h"

namespace bench {

// For each commit of the range, by first parents, that a later one reverts: that later one. A
// revert says so as `git revert` words it, or puts back exactly the files that the commit changed.
absl::StatusOr<std::map<std::string, std::string>> FindReverts(const Git& git,
                                                               const std::string& range);

}  // namespace bench
