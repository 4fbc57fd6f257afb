// Embedded DuckDB, with messages for rows (proto/archive.proto). It downloads nothing.
#pragma once

#include <google/protobuf/message.h>

#include <memory>
#include <thread>
#include <vector>

#include "controller/archive/settings.h"

struct _duckdb_connection;
struct _duckdb_data_chunk;
struct _duckdb_database;

namespace bench::archive {

using Row = google::protobuf::Message;

// A literal, whatever the text.
std::string SqlText(std::string_view text);
// "(1, 2, 3)". The list must not be empty.
std::string SqlList(const std::vector<int64_t>& numbers);

class Engine {
 public:
  // It opens only `spill` and `reachable`, which is a list of files, or one folder with its last
  // slash.
  static absl::StatusOr<std::unique_ptr<Engine>> Open(const Settings& budget,
                                                      const std::vector<std::string>& reachable,
                                                      const std::string& spill);
  ~Engine();

 private:
  friend class Sql;
  _duckdb_database* database_ = nullptr;
};

// One connection, for one thread. Its temporary tables go with it.
class Sql {
 public:
  // Once `cancelled` is true, the running statement and all later ones give `Interrupted()`.
  static absl::StatusOr<std::unique_ptr<Sql>> Connect(Engine& engine, Cancelled cancelled);
  ~Sql();

  bool IsCancelled() const { return cancelled_ && cancelled_(); }
  absl::Status Run(const std::string& statements);
  // `name` may start with "temp.".
  absl::Status CreateTable(const std::string& name, const Row& shape);
  absl::Status Append(const std::string& table, const std::vector<const Row*>& rows);

  // Streams the result into `row`, column by field, and calls `take` for each.
  absl::Status Read(const std::string& query, Row& row, const std::function<absl::Status()>& take);
  template <typename Kind>
  absl::StatusOr<std::vector<Kind>> All(const std::string& query) {
    std::vector<Kind> rows;
    Kind row;
    RETURN_IF_ERROR(Read(query, row, [&] {
      rows.push_back(std::move(row));
      return absl::OkStatus();
    }));
    return rows;
  }
  template <typename Kind>
  absl::Status ReadInto(const std::string& query, google::protobuf::RepeatedPtrField<Kind>& rows) {
    Kind row;
    return Read(query, row, [&] {
      rows.Add()->Swap(&row);
      return absl::OkStatus();
    });
  }
  // Streams all cells, which must be text, row by row. Null is empty. `columns` is set first.
  absl::Status ReadText(const std::string& query, std::vector<std::string>& columns,
                        const std::function<absl::Status(std::string_view)>& take);
  // The same, for a few of any type.
  absl::StatusOr<std::vector<std::string>> Texts(const std::string& query);
  absl::StatusOr<std::vector<int64_t>> Numbers(const std::string& query);
  absl::StatusOr<int64_t> Number(const std::string& query);

 private:
  explicit Sql(Cancelled cancelled) : cancelled_(std::move(cancelled)) {}
  absl::Status Error(const char* message) const;
  absl::Status Stream(const std::string& query, std::vector<std::string>& columns,
                      const std::function<absl::Status(_duckdb_data_chunk*)>& take);

  Cancelled cancelled_;
  _duckdb_connection* connection_ = nullptr;
  std::jthread watcher_;
};

}  // namespace bench::archive
