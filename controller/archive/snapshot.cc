#include "controller/archive/snapshot.h"

#include "base/text.h"

namespace bench::archive {

std::string FilesSql(const std::string& alias, const Manifest& manifest,
                     const std::vector<const stored::Part*>& parts, const std::string& kind) {
  std::vector<std::string> paths;
  paths.reserve(parts.size());
  for (const stored::Part* part : parts)
    paths.push_back(SqlText(alias + manifest.PathOf(*part, FileOf(*part, kind))));
  return fmt::format("read_parquet([{}], hive_partitioning = false)", Join(paths, ", "));
}

absl::Status LoadEdits(Sql& sql, const Edits& edits) {
  std::map<int64_t, stored::Amendment> by_job;
  for (const auto& [version, edit] : edits) by_job[edit.job()].MergeFrom(edit);
  std::vector<const Row*> rows;
  rows.reserve(by_job.size());
  for (const auto& [job, edit] : by_job) rows.push_back(&edit);
  RETURN_IF_ERROR(sql.CreateTable("temp.edits", stored::Amendment()));
  return sql.Append("temp.edits", rows);
}

std::string AmendedSql(const std::string& runs) {
  std::vector<std::string> columns = {"nullif(coalesce(e.note, r.note), '') AS note"};
  for (int i = 0; i < stored::Amendment::descriptor()->field_count(); ++i) {
    const std::string& name = stored::Amendment::descriptor()->field(i)->name();
    if (name.starts_with("base_") || name.starts_with("candidate_"))
      columns.push_back(fmt::format("coalesce(e.{0}, r.{0}) AS {0}", name));
  }
  return fmt::format(
      "(SELECT r.* REPLACE ({}) FROM {} r LEFT JOIN temp.edits e ON e.job = r.job "
      "WHERE e.deleted IS NOT true)",
      Join(columns, ", "), runs);
}

std::string SeriesOfSql(const std::string& series, const std::string& results) {
  return fmt::format(
      "(SELECT DISTINCT ON (id) * FROM {} WHERE id IN (SELECT series FROM {}) "
      "ORDER BY id, suite DESC)",
      series, results);
}

absl::Status Snapshot::LoadCatalogs(Sql& writer) const {
  if (parts.empty()) return absl::OkStatus();
  return writer.Run(fmt::format(
      "CREATE OR REPLACE TABLE listed_runs AS FROM {};"
      "CREATE OR REPLACE TABLE listed_series AS SELECT DISTINCT * FROM {}",
      FilesSql(alias, *manifest, parts, "runs"), FilesSql(alias, *manifest, parts, "series")));
}

std::string Snapshot::Stored(const std::string& kind, JobRange jobs) const {
  std::vector<const stored::Part*> wanted = parts;
  std::erase_if(wanted, [&](const stored::Part* part) {
    return part->first_job() > jobs.last || jobs.first > part->last_job();
  });
  if (wanted.empty()) return "(FROM hot_" + kind + ")";
  const bool is_catalog = kind == "runs" || kind == "series";
  return fmt::format("(FROM hot_{} UNION ALL FROM {})", kind,
                     is_catalog ? "listed_" + kind : FilesSql(alias, *manifest, wanted, kind));
}

std::string Snapshot::Runs() const {
  return edits.empty() ? Stored("runs") : AmendedSql(Stored("runs"));
}

std::string Snapshot::Series(const std::string& condition) const {
  return fmt::format("(SELECT DISTINCT ON (id) * FROM {} WHERE {} ORDER BY id, suite DESC)",
                     Stored("series"), condition);
}

}  // namespace bench::archive
