// Pairs that were measured elsewhere (docs/reports.md).
#pragma once

#include "base/files.h"
#include "proto/report.pb.h"

namespace bench {

// Takes each case's pairs in order, and stops where a live run would have.
absl::StatusOr<v1::Report> ReplayPairsFile(const fs::path& file, const v1::Settings& settings);

}  // namespace bench
