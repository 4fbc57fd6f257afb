// The rows that every job gets, whether it was measured here or imported.
#pragma once

#include <vector>

#include "controller/store/archive_tables.h"

namespace bench::archive {

// With the same bytes for the same content.
std::string CanonicalBytes(const google::protobuf::Message& message);
// Of a result or a piece.
uint64_t Checksum(const google::protobuf::Message& row);

// The ids of one case's series are within these, so that its rows lie together in each file.
std::pair<int64_t, int64_t> SeriesRange(const std::string& case_name);
// `own` has the fields that are not in `common`.
// What peak memory covers has narrowed with each `rule`, and two meanings never share a series.
int64_t SeriesId(const stored::Series& common, const stored::Series& own, int rule);

// Sets the run, but for its results and checksum, and what its series share.
void DescribeJob(const v1::Report& report, stored::PackedJob& packed);
void AddPieces(const stored::Record& record, bool is_log, stored::PackedJob& packed);
// The record from the job's pieces, which must be in order.
absl::StatusOr<stored::Record> JoinPieces(const stored::PackedJob& packed, bool is_log);
// Last: counts the results, and sums the checksums.
void Seal(stored::PackedJob& packed);

}  // namespace bench::archive
