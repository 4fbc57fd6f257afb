// What `benchctl history` and `benchctl archive` print.
#pragma once

#include "proto/archive_service.pb.h"
#include "report/document.h"

namespace bench {

// "delta-rs, sf1, local, on ...".
std::string DescribeLine(const v1::archive::History& history,
                         const v1::archive::History::Line& line);
inline constexpr const char* kHarnessChanged =
    "The harness changed here, so a step from the result before may not be the code's.";
// "2026-02-28 10:00 UTC".
std::string Minute(int64_t unix_microseconds);
// Enough of a commit or a release's digest to tell it from others.
std::string ShortCommit(const std::string& commit);
// "512 B", "1.20 MB".
std::string Size(int64_t bytes);

Document LayOutHistory(const v1::archive::History& history);
std::string HistoryCsv(const v1::archive::History& history);
Document LayOutStorage(const v1::archive::Storage& storage);
Document LayOutFindings(const v1::archive::Findings& findings);

}  // namespace bench
