// Pairs that were measured elsewhere (docs/reports.md).
#pragma once

#include "base/files.h"
#include "proto/report.pb.h"

namespace bench {

// Takes each case's pairs in order, and stops where a live run would have. Errors
// start with `source`. `events`, unless it is null, gets those that a runner would have sent.
absl::StatusOr<v1::Report> ReplayPairs(const std::string& source, const std::string& text,
                                       const v1::Settings& settings,
                                       std::vector<v1::Event>* events = nullptr);
absl::StatusOr<v1::Report> ReplayPairsFile(const fs::path& file, const v1::Settings& settings);

}  // namespace bench
