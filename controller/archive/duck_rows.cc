#include "controller/archive/duck_rows.h"

#include <google/protobuf/reflection.h>

#include "base/text.h"

namespace bench::archive {
namespace {

using Field = google::protobuf::FieldDescriptor;

struct ColumnType {
  duckdb_type id;
  const char* name;
};

// Of the items, if it is a list.
ColumnType TypeOf(const Field& field) {
  switch (field.type()) {
    case Field::TYPE_INT64:
      if (field.name().ends_with("_at")) return {DUCKDB_TYPE_TIMESTAMP_TZ, "TIMESTAMPTZ"};
      return {DUCKDB_TYPE_BIGINT, "BIGINT"};
    case Field::TYPE_INT32:
      return {DUCKDB_TYPE_INTEGER, "INTEGER"};
    case Field::TYPE_FIXED64:
      return {DUCKDB_TYPE_UBIGINT, "UBIGINT"};
    case Field::TYPE_DOUBLE:
      return {DUCKDB_TYPE_DOUBLE, "DOUBLE"};
    case Field::TYPE_BOOL:
      return {DUCKDB_TYPE_BOOLEAN, "BOOLEAN"};
    case Field::TYPE_STRING:
      return {DUCKDB_TYPE_VARCHAR, "VARCHAR"};
    case Field::TYPE_BYTES:
      return {DUCKDB_TYPE_BLOB, "BLOB"};
    default:
      return {DUCKDB_TYPE_STRUCT, "STRUCT"};
  }
}

template <typename Value>
Value& At(void* data, idx_t index) {
  return static_cast<Value*>(data)[index];
}

template <typename Item>
void WriteLists(std::span<const Row* const> rows, const Field* field, duckdb_vector vector) {
  const auto* reflection = rows[0]->GetReflection();
  idx_t total = 0;
  for (const Row* row : rows) total += reflection->FieldSize(*row, field);
  duckdb_list_vector_reserve(vector, total);
  duckdb_list_vector_set_size(vector, total);
  void* lists = duckdb_vector_get_data(vector);
  void* items = duckdb_vector_get_data(duckdb_list_vector_get_child(vector));
  idx_t next = 0;
  for (idx_t i = 0; i < rows.size(); ++i) {
    const auto list = reflection->GetRepeatedFieldRef<Item>(*rows[i], field);
    const int size = list.size();
    At<duckdb_list_entry>(lists, i) = {next, static_cast<idx_t>(size)};
    for (int item = 0; item < size; ++item) At<Item>(items, next++) = list.Get(item);
  }
}

void WriteValues(std::span<const Row* const> rows, const Field* field, duckdb_vector vector) {
  const auto* reflection = rows[0]->GetReflection();
  const Field::CppType type = field->cpp_type();
  const bool may_be_null = field->has_presence();
  void* data = duckdb_vector_get_data(vector);
  if (may_be_null) duckdb_vector_ensure_validity_writable(vector);
  uint64_t* validity = duckdb_vector_get_validity(vector);
  std::string unused;
  for (idx_t i = 0; i < rows.size(); ++i) {
    const Row& row = *rows[i];
    if (may_be_null && !reflection->HasField(row, field)) {
      duckdb_validity_set_row_invalid(validity, i);
    } else if (type == Field::CPPTYPE_STRING) {
      const std::string& text = reflection->GetStringReference(row, field, &unused);
      duckdb_vector_assign_string_element_len(vector, i, text.data(), text.size());
    } else if (type == Field::CPPTYPE_INT64) {
      At<int64_t>(data, i) = reflection->GetInt64(row, field);
    } else if (type == Field::CPPTYPE_INT32) {
      At<int32_t>(data, i) = reflection->GetInt32(row, field);
    } else if (type == Field::CPPTYPE_UINT64) {
      At<uint64_t>(data, i) = reflection->GetUInt64(row, field);
    } else if (type == Field::CPPTYPE_DOUBLE) {
      At<double>(data, i) = reflection->GetDouble(row, field);
    } else {
      At<bool>(data, i) = reflection->GetBool(row, field);
    }
  }
}

template <typename Item>
void ReadList(const duckdb_list_entry& list, void* items, const Field* field, Row& row) {
  const auto target = row.GetReflection()->GetMutableRepeatedFieldRef<Item>(&row, field);
  for (idx_t i = 0; i < list.length; ++i) target.Add(At<Item>(items, list.offset + i));
}

void ReadValue(void* data, idx_t i, const Field* field, Row& row) {
  const auto* reflection = row.GetReflection();
  switch (field->cpp_type()) {
    case Field::CPPTYPE_STRING:
      return reflection->SetString(&row, field, std::string(TextAt(data, i)));
    case Field::CPPTYPE_INT64:
      return reflection->SetInt64(&row, field, At<int64_t>(data, i));
    case Field::CPPTYPE_INT32:
      return reflection->SetInt32(&row, field, At<int32_t>(data, i));
    case Field::CPPTYPE_UINT64:
      return reflection->SetUInt64(&row, field, At<uint64_t>(data, i));
    case Field::CPPTYPE_DOUBLE:
      return reflection->SetDouble(&row, field, At<double>(data, i));
    default:
      return reflection->SetBool(&row, field, At<bool>(data, i));
  }
}

bool IsOfType(duckdb_vector vector, duckdb_type wanted) {
  return duckdb_get_type_id(OwnedType(duckdb_vector_get_column_type(vector)).handle) == wanted;
}

}  // namespace

std::string_view TextAt(void* data, idx_t index) {
  auto& text = At<duckdb_string_t>(data, index);
  return {duckdb_string_t_data(&text), duckdb_string_t_length(text)};
}

std::string ColumnsOf(const Row& shape) {
  std::vector<std::string> columns;
  for (int i = 0; i < shape.GetDescriptor()->field_count(); ++i) {
    const Field& field = *shape.GetDescriptor()->field(i);
    columns.push_back(
        fmt::format("{} {}{}", field.name(), TypeOf(field).name, field.is_repeated() ? "[]" : ""));
  }
  return Join(columns, ", ");
}

void WriteRows(std::span<const Row* const> rows, duckdb_data_chunk chunk) {
  for (int i = 0; i < rows[0]->GetDescriptor()->field_count(); ++i) {
    const Field* field = rows[0]->GetDescriptor()->field(i);
    duckdb_vector vector = duckdb_data_chunk_get_vector(chunk, i);
    if (!field->is_repeated()) {
      WriteValues(rows, field, vector);
    } else if (field->type() == Field::TYPE_DOUBLE) {
      WriteLists<double>(rows, field, vector);
    } else {
      WriteLists<int64_t>(rows, field, vector);
    }
  }
  duckdb_data_chunk_set_size(chunk, rows.size());
}

absl::StatusOr<RowReader::Column> RowReader::BindColumn(duckdb_vector vector,
                                                        const std::string& name,
                                                        const google::protobuf::Descriptor& shape) {
  const Field* field = shape.FindFieldByName(name);
  const auto misfit = [&] {
    return absl::InternalError(fmt::format("the column {} does not fit a {}.", name, shape.name()));
  };
  if (field == nullptr) return misfit();
  Column column{field, duckdb_vector_get_validity(vector), duckdb_vector_get_data(vector)};
  if (field->is_repeated()) {
    if (!IsOfType(vector, DUCKDB_TYPE_LIST)) return misfit();
    vector = duckdb_list_vector_get_child(vector);
    column.items = duckdb_vector_get_data(vector);
  }
  if (!IsOfType(vector, TypeOf(*field).id)) return misfit();
  if (field->message_type() == nullptr) return column;
  const OwnedType type(duckdb_vector_get_column_type(vector));
  for (idx_t i = 0; i < duckdb_struct_type_child_count(type.handle); ++i) {
    const std::unique_ptr<char, void (*)(void*)> member(
        duckdb_struct_type_child_name(type.handle, i), duckdb_free);
    ASSIGN_OR_RETURN(column.members.emplace_back(),
                     BindColumn(duckdb_struct_vector_get_child(vector, i), member.get(),
                                *field->message_type()));
  }
  return column;
}

absl::StatusOr<RowReader> RowReader::Bind(duckdb_data_chunk chunk,
                                          const std::vector<std::string>& columns,
                                          const Row& shape) {
  RowReader reader;
  for (idx_t i = 0; i < columns.size(); ++i) {
    ASSIGN_OR_RETURN(
        reader.columns_.emplace_back(),
        BindColumn(duckdb_data_chunk_get_vector(chunk, i), columns[i], *shape.GetDescriptor()));
  }
  return reader;
}

void RowReader::Fill(idx_t index, Row& row) const {
  row.Clear();
  Fill(columns_, index, row);
}

void RowReader::Fill(const std::vector<Column>& columns, idx_t index, Row& row) {
  for (const Column& column : columns) {
    const Field* field = column.field;
    if (!duckdb_validity_row_is_valid(column.validity, index)) continue;
    if (!column.members.empty()) {
      Fill(column.members, index, *row.GetReflection()->MutableMessage(&row, field));
    } else if (!field->is_repeated()) {
      ReadValue(column.data, index, field, row);
    } else if (const auto& list = At<duckdb_list_entry>(column.data, index); list.length > 0) {
      const auto read = field->type() == Field::TYPE_DOUBLE ? ReadList<double> : ReadList<int64_t>;
      read(list, column.items, field, row);
    }
  }
}

}  // namespace bench::archive
