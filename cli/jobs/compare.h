// What `compare` and `continue` share.
#pragma once

#include "cli/output.h"
#include "client/session.h"

namespace bench {

// As Output::Read. It also refuses the flags that can't go with --detach.
absl::StatusOr<Output> ReadOutputOfComparison(const Arguments& arguments);

// Prints the report of the job that was submitted with `key`, or with --detach its number, and
// gives the exit status. After Ctrl-C it prints what was measured.
absl::StatusOr<int> FollowComparison(const Arguments& arguments, const Output& output,
                                     Session& session, int64_t job, const std::string& key);

}  // namespace bench
