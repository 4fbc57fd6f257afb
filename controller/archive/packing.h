// A job that has ended, as the archive's rows, and back.
#pragma once

#include "controller/store/archive_tables.h"

namespace bench::archive {

// Both records are whole. Samples and estimates move to the results if they come back from there
// to the bit, and else the record keeps its own too.
stored::PackedJob Pack(const stored::Record& record, const stored::Record& log);

// The whole record, from the job's pieces, results and series.
absl::StatusOr<stored::Record> Unpack(const stored::PackedJob& packed);

}  // namespace bench::archive
