#include "report/rows.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/utc.h"
#include "report/json_report.h"

namespace bench {
namespace {

using Json = nlohmann::ordered_json;
using Field = google::protobuf::FieldDescriptor;

Json IntegerJson(const std::string& name, int64_t value) {
  if (name.ends_with("_at")) return UtcTextWithMicroseconds(absl::FromUnixMicros(value));
  const bool is_id =
      name == "id" || name == "job" || name.ends_with("_job") || name == "next_before";
  return is_id ? Json(std::to_string(value)) : Json(value);
}

Json ListJson(const google::protobuf::Message& row, const Field* field) {
  const auto* reflection = row.GetReflection();
  Json list = Json::array();
  // A list of names and values reads best as an object.
  const bool is_named =
      field->message_type() != nullptr && field->message_type()->name() == "Counter";
  if (is_named) list = Json::object();
  for (int i = 0; i < reflection->FieldSize(row, field); ++i) {
    if (field->cpp_type() == Field::CPPTYPE_STRING) {
      list.push_back(reflection->GetRepeatedString(row, field, i));
    } else if (field->cpp_type() == Field::CPPTYPE_INT64) {
      list.push_back(std::to_string(reflection->GetRepeatedInt64(row, field, i)));  // Of jobs.
    } else if (Json item = RowJson(reflection->GetRepeatedMessage(row, field, i)); is_named) {
      list[item["name"].get<std::string>()] = item["value"];
    } else {
      list.push_back(std::move(item));
    }
  }
  return list;
}

Json FieldJson(const google::protobuf::Message& row, const Field* field) {
  const auto* reflection = row.GetReflection();
  if (field->is_repeated()) return ListJson(row, field);
  if (field->has_presence() && !reflection->HasField(row, field)) return nullptr;
  switch (field->cpp_type()) {
    case Field::CPPTYPE_INT64:
      return IntegerJson(field->name(), reflection->GetInt64(row, field));
    case Field::CPPTYPE_INT32:
      return reflection->GetInt32(row, field);
    case Field::CPPTYPE_UINT64:
      return fmt::format("{:016x}", reflection->GetUInt64(row, field));
    case Field::CPPTYPE_DOUBLE:
      return JsonNumber(reflection->GetDouble(row, field));
    case Field::CPPTYPE_BOOL:
      return reflection->GetBool(row, field);
    case Field::CPPTYPE_ENUM:
      return Lowercase(reflection->GetEnum(row, field)->name());
    case Field::CPPTYPE_STRING:
      return reflection->GetString(row, field);
    default:
      return RowJson(reflection->GetMessage(row, field));
  }
}

}  // namespace

Json RowJson(const google::protobuf::Message& row) {
  Json json = Json::object();
  // An ordered object that grows copies all that it holds.
  auto& members = json.get_ref<Json::object_t&>();
  members.reserve(row.GetDescriptor()->field_count());
  for (int i = 0; i < row.GetDescriptor()->field_count(); ++i) {
    const Field* field = row.GetDescriptor()->field(i);
    members.emplace_back(field->name() == "case_name" ? "case" : field->name(),
                         FieldJson(row, field));
  }
  return json;
}

std::string RowToJson(const google::protobuf::Message& row) { return Dump(RowJson(row)); }

std::string CellText(const Json& cell) {
  if (cell.is_null()) return "";
  return cell.is_string() ? cell.get<std::string>() : cell.dump();
}

std::string CsvLine(const Json& cells) {
  std::vector<std::string> texts;
  for (const Json& cell : cells) {
    std::string text = Printable(CellText(cell));
    if (cell.is_string() && Trim(text).find_first_of("=+-@") == 0) text = fmt::format("'{}", text);
    // Some spreadsheets split at semicolons or tabs too.
    if (text.find_first_of(",;\"\t\n") != std::string::npos)
      text = '"' + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + '"';
    texts.push_back(std::move(text));
  }
  return Join(texts, ",") + "\n";
}

}  // namespace bench
