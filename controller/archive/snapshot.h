#pragma once

#include "controller/archive/duck.h"
#include "controller/archive/folder.h"

namespace bench::archive {

// "read_parquet(...)" of that kind's file in each part. There must be a part.
std::string FilesSql(const std::string& alias, const Manifest& manifest,
                     const std::vector<const stored::Part*>& parts, const std::string& kind);
// Fills the table temp.edits with one row for each job.
absl::Status LoadEdits(Sql& sql, const Edits& edits);
// Those runs, after temp.edits.
std::string AmendedSql(const std::string& runs);
// Of those series, the ones that those results belong to, each once.
std::string SeriesOfSql(const std::string& series, const std::string& results);

struct JobRange {
  int64_t first = 0;
  int64_t last = INT64_MAX;
};

// All hot and archived jobs that can be read, each once, as they were at one instant. It holds no
// lock.
struct Snapshot {
  // The rows of one kind (hot_rows.h) as they are stored, as a subquery. It leaves out the files
  // that can have none of those jobs.
  std::string Stored(const std::string& kind, JobRange jobs = {}) const;
  // After the edits. A result counts only if its run is here.
  std::string Runs() const;
  // Also those whose last result is deleted, until compaction.
  std::string Series(const std::string& condition = "true") const;

  // Fills the tables listed_runs and listed_series from the files of `parts`.
  absl::Status LoadCatalogs(Sql& writer) const;

  std::shared_ptr<const Manifest> manifest;
  std::vector<const stored::Part*> parts;  // Those of the manifest whose files are sound.
  std::vector<std::string> damage;         // What is left out, and why.
  std::string alias;
  Edits edits;
  Exclusions excluded;
  std::unique_ptr<Sql> sql;
};

}  // namespace bench::archive
