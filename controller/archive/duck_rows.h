// Between messages and DuckDB's vectors. Only duck.cc needs it.
#pragma once

#include <duckdb.h>

#include <span>

#include "controller/archive/duck.h"

namespace bench::archive {

// Owns one of the C API's handles.
template <typename Handle, void (*Destroy)(Handle*)>
struct Owned {
  explicit Owned(Handle taken = {}) : handle(taken) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { Destroy(&handle); }
  Handle handle;
};
using OwnedChunk = Owned<duckdb_data_chunk, duckdb_destroy_data_chunk>;
using OwnedType = Owned<duckdb_logical_type, duckdb_destroy_logical_type>;

// As in CREATE TABLE.
std::string ColumnsOf(const Row& shape);
// The chunk must have those columns, and room.
void WriteRows(std::span<const Row* const> rows, duckdb_data_chunk chunk);

// Fills a message's fields from the columns of their names. A struct fills a message.
class RowReader {
 public:
  static absl::StatusOr<RowReader> Bind(duckdb_data_chunk chunk,
                                        const std::vector<std::string>& columns, const Row& shape);
  void Fill(idx_t index, Row& row) const;

 private:
  struct Column {
    const google::protobuf::FieldDescriptor* field;
    uint64_t* validity;
    void* data;
    void* items;  // Of a list.
    std::vector<Column> members;
  };
  static absl::StatusOr<Column> BindColumn(duckdb_vector vector, const std::string& name,
                                           const google::protobuf::Descriptor& shape);
  static void Fill(const std::vector<Column>& columns, idx_t index, Row& row);

  std::vector<Column> columns_;
};

std::string_view TextAt(void* data, idx_t index);

}  // namespace bench::archive
