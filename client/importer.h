// Sends result files of delta-rs-benchmarking to the archive.
#pragma once

#include "base/files.h"
#include "client/session.h"

namespace bench {

struct ImportOutcome {
  using Files = std::vector<std::pair<fs::path, std::string>>;

  Files imported;  // These two are with their jobs' numbers.
  Files known;
  Files refused;  // With the reason.
};

// `paths` are files, or folders to search. A file that is refused stops none of the others.
absl::StatusOr<ImportOutcome> ImportResultFiles(Session& session, const std::string& project,
                                                const std::vector<std::string>& paths);

}  // namespace bench
