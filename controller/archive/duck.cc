#include "controller/archive/duck.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <condition_variable>

#include "base/text.h"
#include "controller/archive/duck_rows.h"

namespace bench::archive {
namespace {

using OwnedResult = Owned<duckdb_result, duckdb_destroy_result>;

}  // namespace

std::string SqlText(std::string_view text) {
  const std::string nul(1, '\0');
  return "'" + absl::StrReplaceAll(std::string(text), {{"'", "''"}, {nul, "\\x00"}}) + "'";
}

std::string SqlList(const std::vector<int64_t>& numbers) {
  return fmt::format("({})", fmt::join(numbers, ", "));
}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Open(const Settings& budget,
                                                     const std::vector<std::string>& reachable,
                                                     const std::string& spill) {
  Owned<duckdb_config, duckdb_destroy_config> config;
  duckdb_create_config(&config.handle);
  for (const char* name : {"autoinstall_known_extensions", "autoload_known_extensions",
                           "allow_persistent_secrets", "enable_external_file_cache"}) {
    duckdb_set_config(config.handle, name, "false");
  }
  if (budget.threads > 0)
    duckdb_set_config(config.handle, "threads", std::to_string(budget.threads).c_str());
  auto engine = std::make_unique<Engine>();
  if (duckdb_open_ext(nullptr, &engine->database_, config.handle, nullptr) != DuckDBSuccess)
    return Failure("cannot start DuckDB. Check that the machine has memory to spare.");
  ASSIGN_OR_RETURN(const auto sql, Sql::Connect(*engine, {}));
  std::vector<std::string> paths(reachable.size());
  std::ranges::transform(reachable, paths.begin(), SqlText);
  const bool is_folder = !reachable.empty() && reachable[0].ends_with('/');
  RETURN_IF_ERROR(sql->Run(fmt::format(
      "SET memory_limit = '{}B'; SET temp_directory = {}; SET max_temp_directory_size = '{}B';"
      "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL parquet_metadata_cache = true;"
      "SET allowed_{} = [{}]; SET enable_external_access = false;"
      "SET lock_configuration = true",
      budget.memory_bytes, SqlText(spill), budget.spill_bytes, is_folder ? "directories" : "paths",
      Join(paths, ", "))));
  return engine;
}

Engine::~Engine() { duckdb_close(&database_); }

absl::StatusOr<std::unique_ptr<Sql>> Sql::Connect(Engine& engine, Cancelled cancelled) {
  std::unique_ptr<Sql> sql(new Sql(std::move(cancelled)));
  if (duckdb_connect(engine.database_, &sql->connection_) != DuckDBSuccess)
    return Failure("cannot connect to DuckDB. Restart the controller.");
  if (!sql->cancelled_) return sql;
  sql->watcher_ = std::jthread([self = sql.get()](const std::stop_token& over) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any waiter;
    while (!waiter.wait_for(lock, over, std::chrono::milliseconds(50),
                            [&] { return over.stop_requested(); })) {
      if (self->IsCancelled()) duckdb_interrupt(self->connection_);
    }
  });
  return sql;
}

Sql::~Sql() {
  watcher_ = {};
  duckdb_disconnect(&connection_);
}

absl::Status Sql::Error(const char* message) const {
  if (IsCancelled()) return Interrupted();
  const std::string text = message == nullptr ? "DuckDB failed" : message;
  if (text.starts_with("Out of Memory")) {
    return Failure(
        "the archive's budget of memory or spill was not enough. Raise archive_memory_gb or "
        "archive_spill_gb, or ask for less.");
  }
  // What follows quotes the statement, which is ours.
  return Failure("{}", Shorten(Printable(text.substr(0, text.find("\n\nLINE "))), 1000));
}

absl::Status Sql::Run(const std::string& statements) {
  if (IsCancelled()) return Interrupted();
  OwnedResult result;
  if (duckdb_query(connection_, statements.c_str(), &result.handle) == DuckDBSuccess)
    return absl::OkStatus();
  return Error(duckdb_result_error(&result.handle));
}

absl::Status Sql::CreateTable(const std::string& name, const Row& shape) {
  return Run(fmt::format("CREATE OR REPLACE {} TABLE {} ({})",
                         name.starts_with("temp.") ? "TEMP" : "", name, ColumnsOf(shape)));
}

absl::Status Sql::Append(const std::string& table, const std::vector<const Row*>& rows) {
  if (IsCancelled()) return Interrupted();
  if (rows.empty()) return absl::OkStatus();
  const std::vector<std::string> path = Split(table, '.');
  duckdb_appender appender = nullptr;
  const std::unique_ptr<duckdb_appender, decltype(&duckdb_appender_destroy)> owner(
      &appender, duckdb_appender_destroy);
  const auto failure = [&] { return Error(duckdb_appender_error(appender)); };
  if (duckdb_appender_create_ext(connection_, path.size() > 1 ? path[0].c_str() : nullptr, nullptr,
                                 path.back().c_str(), &appender) != DuckDBSuccess) {
    return failure();
  }
  std::vector<duckdb_logical_type> types(duckdb_appender_column_count(appender));
  for (idx_t i = 0; i < types.size(); ++i) types[i] = duckdb_appender_column_type(appender, i);
  const OwnedChunk chunk(duckdb_create_data_chunk(types.data(), types.size()));
  for (duckdb_logical_type& type : types) duckdb_destroy_logical_type(&type);

  for (std::span left(rows); !left.empty();) {
    const size_t count = std::min<size_t>(left.size(), duckdb_vector_size());
    duckdb_data_chunk_reset(chunk.handle);
    WriteRows(left.first(count), chunk.handle);
    if (duckdb_append_data_chunk(appender, chunk.handle) != DuckDBSuccess) return failure();
    left = left.subspan(count);
  }
  return duckdb_appender_flush(appender) == DuckDBSuccess ? absl::OkStatus() : failure();
}

absl::Status Sql::Stream(const std::string& query, std::vector<std::string>& columns,
                         const std::function<absl::Status(duckdb_data_chunk)>& take) {
  if (IsCancelled()) return Interrupted();
  Owned<duckdb_prepared_statement, duckdb_destroy_prepare> statement;
  if (duckdb_prepare(connection_, query.c_str(), &statement.handle) != DuckDBSuccess)
    return Error(duckdb_prepare_error(statement.handle));
  OwnedResult owned;
  duckdb_result& result = owned.handle;
  if (duckdb_execute_prepared_streaming(statement.handle, &result) != DuckDBSuccess)
    return Error(duckdb_result_error(&result));
  columns.resize(duckdb_column_count(&result));
  for (idx_t i = 0; i < columns.size(); ++i) columns[i] = duckdb_column_name(&result, i);
  while (true) {
    const OwnedChunk chunk(duckdb_fetch_chunk(result));
    if (chunk.handle == nullptr) break;
    RETURN_IF_ERROR(take(chunk.handle));
  }
  // A stream that fails just ends.
  const char* error = duckdb_result_error(&result);
  return error == nullptr && !IsCancelled() ? absl::OkStatus() : Error(error);
}

absl::Status Sql::Read(const std::string& query, Row& row,
                       const std::function<absl::Status()>& take) {
  std::vector<std::string> columns;
  return Stream(query, columns, [&](duckdb_data_chunk chunk) {
    ASSIGN_OR_RETURN(const RowReader reader, RowReader::Bind(chunk, columns, row));
    for (idx_t i = 0; i < duckdb_data_chunk_get_size(chunk); ++i) {
      reader.Fill(i, row);
      RETURN_IF_ERROR(take());
    }
    return absl::OkStatus();
  });
}

absl::Status Sql::ReadText(const std::string& query, std::vector<std::string>& columns,
                           const std::function<absl::Status(std::string_view)>& take) {
  return Stream(query, columns, [&](duckdb_data_chunk chunk) {
    for (idx_t row = 0; row < duckdb_data_chunk_get_size(chunk); ++row) {
      for (idx_t column = 0; column < columns.size(); ++column) {
        duckdb_vector vector = duckdb_data_chunk_get_vector(chunk, column);
        const bool has_value =
            duckdb_validity_row_is_valid(duckdb_vector_get_validity(vector), row);
        RETURN_IF_ERROR(take(has_value ? TextAt(duckdb_vector_get_data(vector), row) : ""));
      }
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<std::string>> Sql::Texts(const std::string& query) {
  std::vector<std::string> columns;
  std::vector<std::string> cells;
  RETURN_IF_ERROR(ReadText("SELECT CAST(COLUMNS(*) AS VARCHAR) FROM (" + query + ")", columns,
                           [&](std::string_view cell) {
                             cells.emplace_back(cell);
                             return absl::OkStatus();
                           }));
  return cells;
}

absl::StatusOr<std::vector<int64_t>> Sql::Numbers(const std::string& query) {
  ASSIGN_OR_RETURN(const std::vector<std::string> cells, Texts(query));
  std::vector<int64_t> numbers;
  for (const std::string& cell : cells) {
    if (!absl::SimpleAtoi(cell, &numbers.emplace_back()))
      return absl::InternalError("a query gave " + Quote(cell) + " for a number.");
  }
  return numbers;
}

absl::StatusOr<int64_t> Sql::Number(const std::string& query) {
  ASSIGN_OR_RETURN(const std::vector<int64_t> numbers, Numbers(query));
  return numbers.at(0);
}

}  // namespace bench::archive
