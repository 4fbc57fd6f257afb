// What `benchctl history` and `benchctl archive` print.
#pragma once

#include <set>
#include <span>

#include "analysis/chain.h"
#include "proto/archive_service.pb.h"
#include "report/document.h"

namespace bench {

// "delta-rs, sf1, local, on ...".
std::string DescribeLine(const v1::archive::History& history,
                         const v1::archive::History::Line& line);
// What the series of one case must share for their ratios to be chained: "sf1, local, rustc".
std::string DescribeTrack(const v1::archive::Series& series);
// Those that were skipped for one of these harnesses. Another may read other files.
std::vector<Link> LinksOfSkips(std::span<const v1::archive::Skip> skips,
                               const std::set<std::string>& harnesses);
// Of a job that compared one commit's old and new dependencies, and of what changed with them.
inline constexpr const char* kDependenciesKind = "dependency update";
// Of a job that came over HTTP: its kind, and the fixtures of its series.
inline constexpr const char* kSent = "sent";
inline constexpr const char* kImportedFixtures = "imported";
inline bool IsFromElsewhere(const v1::archive::Series& series) {
  return series.fixtures() == kSent || series.fixtures() == kImportedFixtures;
}
// Of a result's status.
inline bool IsFailure(const std::string& status) {
  return status == "failed" || status == "mismatch" || status == "wrong";
}
inline constexpr const char* kHarnessChanged =
    "The harness changed here, so a step from the result before may not be the code's.";
// "2026-02-28 10:00 UTC".
std::string Minute(int64_t unix_microseconds);
// Enough of a commit or a release's digest to tell it from others.
std::string ShortCommit(const std::string& commit);
// A ref as it is, but a commit's id cut short.
std::string ShortRef(const std::string& ref);
// "main → pr:123". The candidate may be empty.
std::string DescribeRefs(const std::string& base, const std::string& candidate);
bool IsRelease(const v1::archive::Point& point);
// A release's ref, or a commit's id cut short.
std::string NameOfVersion(const v1::archive::Point& point);

Document LayOutHistory(const v1::archive::History& history);
std::string HistoryCsv(const v1::archive::History& history);
Document LayOutStorage(const v1::archive::Storage& storage);
Document LayOutFindings(const v1::archive::Findings& findings);

}  // namespace bench
