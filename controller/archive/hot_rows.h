// The jobs that are still in SQL, as the archive's rows.
#pragma once

#include <span>

#include "controller/archive/duck.h"
#include "controller/store/archive_tables.h"
#include "controller/store/store.h"

namespace bench::archive {

// One of the four kinds of rows, each with a table or a file of its own.
struct Kind {
  const char* name;
  const char* key;  // The columns that tell its rows apart, and by which a file is sorted.
  const Row& shape;
  int rows_in_group;
};
const std::vector<Kind>& Kinds();

// Creates the tables PREFIXresults, PREFIXrecords, PREFIXruns and PREFIXseries, empty.
absl::Status CreateTables(Sql& sql, const std::string& prefix);
// Adds jobs to those, from the first on, until it has `enough_results` or too many bytes for one
// batch. Their rows come in the order of each kind's key. Gives how many jobs it added. It takes
// many short transactions, and the jobs must stay hot meanwhile. A damaged job is noted, and
// is added as a run without results if `keeps_damaged` says so. It counts as added either way.
absl::StatusOr<size_t> LoadHotJobs(Store& store, std::span<const int64_t> jobs,
                                   int64_t enough_results, Sql& sql, const std::string& prefix,
                                   const std::function<bool(int64_t)>& keeps_damaged);

}  // namespace bench::archive
