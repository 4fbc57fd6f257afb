// The archive's messages, and tables of any cells, for people and for programs.
#pragma once

#include <google/protobuf/message.h>

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace bench {

// Every field by its name, and null where it is absent. As in a report, a job's number is text, and
// so are ids too large for a double. Times are RFC 3339, in UTC.
nlohmann::ordered_json RowJson(const google::protobuf::Message& row);
std::string RowToJson(const google::protobuf::Message& row);

// Text as it is, null as nothing, and all else as JSON.
std::string CellText(const nlohmann::ordered_json& cell);
// From an array of cells. No text can become a spreadsheet's formula.
std::string CsvLine(const nlohmann::ordered_json& cells);

}  // namespace bench
