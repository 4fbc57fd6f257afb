#include "controller/store/history_tables.h"

#include <soci/soci.h>

namespace bench {
namespace {

using soci::use;
using v1::history::Bisection;
using v1::history::Change;

constexpr int kMostChangesInPage = 1000;

// `rows` is a table, and a condition with a placeholder for each key.
template <typename Record, typename... Keys>
std::vector<Record> Select(soci::session& sql, const std::string& rows, const Keys&... keys) {
  std::string body;
  soci::statement select =
      ((sql.prepare << "SELECT body FROM " + rows, soci::into(body)), ..., use(keys));
  std::vector<Record> found;
  for (select.execute(); select.fetch();) found.push_back(FromStoredJson<Record>(body));
  return found;
}

template <typename Record>
std::optional<Record> First(std::vector<Record> found) {
  return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
}

}  // namespace

int64_t HistoryTables::NextId(const char* table) {
  int64_t id = 0;
  tables_.Sql() << std::string("SELECT COALESCE(MAX(id), 0) + 1 FROM ") + table, soci::into(id);
  return id;
}

v1::history::Watch HistoryTables::WatchOf(const std::string& project) {
  return First(Select<v1::history::Watch>(tables_.Sql(), "watches WHERE project = :key", project))
      .value_or(v1::history::Watch());
}

void HistoryTables::PutWatch(const std::string& project, const v1::history::Watch& watch) {
  const std::string body = MessageToJson(watch);
  tables_.Sql() << "INSERT INTO watches VALUES (:project, :body) "
                   "ON CONFLICT (project) DO UPDATE SET body = excluded.body",
      use(project), use(body);
}

void HistoryTables::PutChange(Change& change) {
  if (change.id() == 0) change.set_id(NextId("changes"));
  const int64_t id = change.id();
  const std::string body = MessageToJson(change);
  tables_.Sql() << "INSERT INTO changes VALUES (:id, :project, :name, :body) "
                   "ON CONFLICT (id) DO UPDATE SET body = excluded.body",
      use(id), use(change.project()), use(change.case_name()), use(body);
}

std::optional<Change> HistoryTables::FindChange(int64_t id) {
  return First(Select<Change>(tables_.Sql(), "changes WHERE id = :key", id));
}

v1::history::ChangeListing HistoryTables::Changes(const v1::history::ChangesRequest& request) {
  const int limit = std::clamp(request.limit(), 1, kMostChangesInPage);
  const std::string rows = fmt::format(
      "changes WHERE case_name {} :name AND project {} :project AND id < {} "
      "ORDER BY id DESC LIMIT {}",
      request.case_name().empty() ? "<>" : "=", request.project().empty() ? "<>" : "=",
      request.before() > 0 ? request.before() : INT64_MAX, limit + 1);
  v1::history::ChangeListing listing;
  for (Change& change :
       Select<Change>(tables_.Sql(), rows, request.case_name(), request.project())) {
    if (listing.changes_size() < limit) {
      *listing.add_changes() = std::move(change);
    } else {
      listing.set_next_before(listing.changes(limit - 1).id());
    }
  }
  return listing;
}

bool HistoryTables::Knows(const Change& change) {
  return std::ranges::any_of(
      Select<Change>(tables_.Sql(), "changes WHERE case_name = :name AND project = :project",
                     change.case_name(), change.project()),
      [&](const Change& known) {
        return known.measure() == change.measure() && known.verdict() == change.verdict() &&
               (known.to_commit() == change.to_commit() || known.first_bad() == change.to_commit());
      });
}

void HistoryTables::PutBisection(Bisection& bisection, bool is_open) {
  if (bisection.id() == 0) bisection.set_id(NextId("bisections"));
  const int64_t id = bisection.id();
  const int open = is_open ? 1 : 0;
  const std::string body = MessageToJson(bisection);
  tables_.Sql()
      << "INSERT INTO bisections VALUES (:id, :open, :body) "
         "ON CONFLICT (id) DO UPDATE SET is_open = excluded.is_open, body = excluded.body",
      use(id), use(open), use(body);
}

std::optional<Bisection> HistoryTables::FindBisection(int64_t id) {
  return First(Select<Bisection>(tables_.Sql(), "bisections WHERE id = :key", id));
}

std::vector<Bisection> HistoryTables::OpenBisections() {
  return Select<Bisection>(tables_.Sql(), "bisections WHERE is_open = :key ORDER BY id", 1);
}

}  // namespace bench
