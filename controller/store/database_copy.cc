#include "controller/store/database_copy.h"

#include <soci/soci.h>

#include "base/text.h"
#include "controller/store/connection.h"
#include "controller/store/migrations.h"

namespace bench {
namespace {

constexpr int kRowsInFetch = 1000;

// As text, which both databases convert to any of our column types. No column has nulls.
void CopyRows(soci::session& from, soci::session& to, const std::string& table) {
  soci::row shape;
  from << "SELECT * FROM " + table + " LIMIT 1", soci::into(shape);
  if (!from.got_data()) return;
  std::vector<std::string> cells(shape.size());
  std::vector<std::string> places;
  soci::statement select(from);
  soci::statement insert(to);
  for (std::string& cell : cells) {
    places.push_back(fmt::format(":c{}", places.size()));
    select.exchange(soci::into(cell));
    insert.exchange(soci::use(cell));
  }
  const auto prepare = [](soci::statement& statement, const std::string& sql) {
    statement.alloc();
    statement.prepare(sql);
    statement.define_and_bind();
  };
  // libpq would hold all of a plain query's rows in memory.
  const bool has_cursor = from.get_backend_name() == "postgresql";
  if (has_cursor) from << "DECLARE copied CURSOR FOR SELECT * FROM " + table;
  prepare(select, has_cursor ? fmt::format("FETCH {} FROM copied", kRowsInFetch)
                             : "SELECT * FROM " + table);
  prepare(insert, fmt::format("INSERT INTO {} VALUES ({}) ON CONFLICT DO NOTHING", table,
                              Join(places, ", ")));
  for (bool has_more = true; has_more;) {
    has_more = false;
    for (select.execute(); select.fetch(); has_more = has_cursor) insert.execute(true);
  }
  if (has_cursor) from << "CLOSE copied";
}

void CopyTables(soci::session& from, soci::session& to) {
  // The migrations gave these two a row.
  for (const char* table : {"last_job_id", "archive"}) to << std::string("DELETE FROM ") + table;
  for (const std::string& table : TableNames()) CopyRows(from, to, table);
}

}  // namespace

absl::Status DatabaseCopy::Write(const std::string& location, const fs::path& file) {
  ASSIGN_OR_RETURN(const auto source, Connection::OpenBeside(location));
  ASSIGN_OR_RETURN(const auto copy, Connection::Open(file));
  try {
    const soci::transaction reading(source->sql());
    if (IsDatabaseUrl(location)) source->sql() << "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ";
    soci::transaction writing(copy->sql());
    CopyTables(source->sql(), copy->sql());
    writing.commit();
    copy->sql() << "PRAGMA journal_mode = DELETE";  // So that the one file holds it all.
    return absl::OkStatus();
  } catch (const soci::soci_error& error) {
    return Failure("cannot copy the database: {}", Trim(error.get_error_message()));
  }
}

int64_t DatabaseCopy::LastJob(Tables& tables) {
  int64_t last_job = 0;
  tables.Sql() << "SELECT id FROM last_job_id", soci::into(last_job);
  return last_job;
}

absl::Status DatabaseCopy::CheckUnused(Tables& tables) {
  if (LastJob(tables) == 0) return absl::OkStatus();
  return Failure(
      "this installation has jobs, and a restore would lose them. Restore into a new one: "
      "another DELTA_BENCH_HOME, or a controller with an empty database and archive folder.");
}

absl::Status DatabaseCopy::Load(const fs::path& file, Tables& tables) {
  RETURN_IF_ERROR(CheckUnused(tables));
  soci::session& sql = tables.Sql();
  std::string dataset;
  int64_t generation = 0;
  sql << "SELECT dataset, generation FROM archive", soci::into(dataset), soci::into(generation);
  ASSIGN_OR_RETURN(const auto copy, Connection::Open(file));
  CopyTables(copy->sql(), sql);
  sql << "UPDATE archive SET dataset = :dataset, generation = :generation", soci::use(dataset),
      soci::use(generation);
  return absl::OkStatus();
}

}  // namespace bench
