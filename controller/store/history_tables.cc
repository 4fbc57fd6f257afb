#include "controller/store/history_tables.h"

#include <soci/soci.h>

#include "controller/store/archive_tables.h"

namespace bench {
namespace {

using soci::use;
using v1::history::Bisection;
using v1::history::Change;

constexpr int kMostChangesInPage = 1000;

}  // namespace

int64_t HistoryTables::NextId(const char* table) {
  int64_t id = 0;
  tables_.Sql() << std::string("SELECT COALESCE(MAX(id), 0) + 1 FROM ") + table, soci::into(id);
  return id;
}

v1::history::Watch HistoryTables::WatchOf(const std::string& project) {
  return SealedRows(tables_, kWatches)
      .First<v1::history::Watch>("project = :key", {project})
      .value_or(v1::history::Watch());
}

void HistoryTables::PutWatch(const std::string& project, const v1::history::Watch& watch) {
  const Sealed row = Sealed::Of(watch);
  tables_.Sql()
      << "INSERT INTO watches VALUES (:project, :body, :checksum) "
         "ON CONFLICT (project) DO UPDATE SET body = excluded.body, checksum = excluded.checksum",
      use(project), use(row.body), use(row.checksum);
}

bool HistoryTables::HasSuspicion(const std::string& project) {
  // Not the nightly one, which may leave its suspicions until the next night.
  return std::ranges::any_of(
      std::array{project, project + " (Python)"}, [&](const std::string& name) {
        return std::ranges::any_of(WatchOf(name).trends(), &v1::history::Trend::has_suspected_from);
      });
}

void HistoryTables::PutChange(Change& change) {
  if (change.id() == 0) change.set_id(NextId("changes"));
  const int64_t id = change.id();
  const Sealed row = Sealed::Of(change);
  tables_.Sql()
      << "INSERT INTO changes VALUES (:id, :project, :name, :body, :checksum) "
         "ON CONFLICT (id) DO UPDATE SET body = excluded.body, checksum = excluded.checksum",
      use(id), use(change.project()), use(change.case_name()), use(row.body), use(row.checksum);
}

std::optional<Change> HistoryTables::FindChange(int64_t id) {
  return SealedRows(tables_, kChanges).First<Change>(fmt::format("id = {}", id));
}

v1::history::ChangeListing HistoryTables::Changes(const v1::history::ChangesRequest& request) {
  const int limit = std::clamp(request.limit(), 1, kMostChangesInPage);
  const Exclusions excluded = ArchiveTables(tables_).AllExclusions();
  const std::string rows = fmt::format(
      "case_name {} :name AND project {} :project AND id < {} "
      "ORDER BY id DESC LIMIT {}",
      request.case_name().empty() ? "<>" : "=", request.project().empty() ? "<>" : "=",
      request.before() > 0 ? request.before() : INT64_MAX,
      limit + 1 + excluded.size());  // A result confirms at most one change.
  v1::history::ChangeListing listing;
  for (Change& change :
       SealedRows(tables_, kChanges).All<Change>(rows, {request.case_name(), request.project()})) {
    if (excluded.contains({change.job(), change.case_name()})) continue;
    if (listing.changes_size() < limit) {
      *listing.add_changes() = std::move(change);
    } else {
      listing.set_next_before(listing.changes(limit - 1).id());
    }
  }
  return listing;
}

bool HistoryTables::Knows(const Change& change) {
  const Exclusions excluded = ArchiveTables(tables_).AllExclusions();
  return std::ranges::any_of(
      SealedRows(tables_, kChanges)
          .All<Change>("case_name = :name AND project = :project",
                       {change.case_name(), change.project()}),
      [&](const Change& known) {
        return !excluded.contains({known.job(), known.case_name()}) &&
               known.measure() == change.measure() && known.verdict() == change.verdict() &&
               (known.to_commit() == change.to_commit() || known.first_bad() == change.to_commit());
      });
}

void HistoryTables::PutBisection(Bisection& bisection, bool is_open) {
  if (bisection.id() == 0) bisection.set_id(NextId("bisections"));
  const int64_t id = bisection.id();
  const int open = is_open ? 1 : 0;
  const Sealed row = Sealed::Of(bisection);
  tables_.Sql() << "INSERT INTO bisections VALUES (:id, :open, :body, :checksum) "
                   "ON CONFLICT (id) DO UPDATE SET is_open = excluded.is_open, body = "
                   "excluded.body, checksum = excluded.checksum",
      use(id), use(open), use(row.body), use(row.checksum);
}

std::optional<Bisection> HistoryTables::FindBisection(int64_t id) {
  return SealedRows(tables_, kBisections).First<Bisection>(fmt::format("id = {}", id));
}

std::vector<Bisection> HistoryTables::OpenBisections() {
  return SealedRows(tables_, kBisections).All<Bisection>("is_open = 1 ORDER BY id");
}

std::vector<Bisection> HistoryTables::LatestBisections(int most) {
  return SealedRows(tables_, kBisections)
      .All<Bisection>(fmt::format("1 = 1 ORDER BY id DESC LIMIT {}", most));
}

}  // namespace bench
