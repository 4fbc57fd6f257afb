// The value of --script: a file, a notebook, or FILE:A-B (docs/own-work.md).
#pragma once

#include "base/files.h"
#include "proto/job.pb.h"

namespace bench {

// Takes the lines off the end of `typed`, if it has any. The script has nothing else yet.
absl::StatusOr<v1::Work::Script> TakeLines(std::string& typed);

// Of a notebook, only the code is kept: its outputs can be large, and private.
absl::StatusOr<std::string> ReadScript(const fs::path& path);

}  // namespace bench
