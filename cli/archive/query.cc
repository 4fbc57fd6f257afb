#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "client/archive_client.h"
#include "report/document.h"
#include "report/rows.h"

namespace bench {
namespace {

using namespace options;
using Json = nlohmann::ordered_json;

const Option kSql{
    .names = "SQL", .help = "A SELECT over results, samples, runs or series", .kind = kRequired};

Json RowAt(const stored::QueryRows& rows, int first) {
  Json row = Json::object();
  for (int i = 0; i < rows.columns_size(); ++i) {
    const std::string& cell = rows.cells(first + i);
    Json value = Json::parse(cell, nullptr, /*allow_exceptions=*/false);
    row[rows.columns(i)] = value.is_discarded() ? Json(cell) : std::move(value);  // As NaN is.
  }
  return row;
}

std::string AsText(const stored::QueryRows& rows, const RenderOptions& options) {
  Section section;
  Table& table = section.table;
  for (const std::string& name : rows.columns()) table.header.push_back(Literal(name));
  table.alignment.assign(table.header.size(), 'r');
  for (int first = 0; first < rows.cells_size(); first += rows.columns_size()) {
    std::vector<std::string>& cells = table.rows.emplace_back();
    for (const Json& cell : RowAt(rows, first)) {
      if (!cell.is_number() && !cell.is_null()) table.alignment[cells.size()] = 'l';
      cells.push_back(cell.is_null() ? "NULL" : Literal(CellText(cell)));
    }
  }
  // No cell may be cut, or moved to a line of its own.
  const RenderOptions wide{.format = options.format, .columns = 100000};
  return Render(Document{Count(table.rows.size(), "row") + ".", {std::move(section)}}, wide);
}

std::string AsCsv(const stored::QueryRows& rows) {
  std::string text = CsvLine(std::vector(rows.columns().begin(), rows.columns().end()));
  for (int first = 0; first < rows.cells_size(); first += rows.columns_size())
    text += CsvLine(RowAt(rows, first));
  return text;
}

// A row on each line.
std::string AsJson(const stored::QueryRows& rows) {
  std::string text = "[";
  for (int first = 0; first < rows.cells_size(); first += rows.columns_size())
    text += (first == 0 ? "\n  " : ",\n  ") + RowAt(rows, first).dump();
  return text + "\n]\n";
}

absl::StatusOr<int> Query(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments, Format::kCsv));
  std::string sql = arguments.Text(kSql);
  std::erase(sql, '\r');
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  stored::QueryRequest request;
  request.set_sql(Printable(sql));
  ASSIGN_OR_RETURN(*request.mutable_project(), ReadProjectFlag(arguments, session));
  ASSIGN_OR_RETURN(const stored::QueryRows rows, ArchiveClient(session).Query(request));
  const RenderOptions& options = output.render_options();
  if (options.format == Format::kCsv) {
    RETURN_IF_ERROR(Print(AsCsv(rows)));
  } else {
    RETURN_IF_ERROR(Print(output.is_json() ? AsJson(rows) : AsText(rows, options)));
  }
  return output.StatusFor(rows.damage());
}

}  // namespace

CliCommand QueryCommand() {
  return {{"query",
           "Run read-only SQL over all results",
           {kSql, kSkipDamaged, kTableFormat},
           "  benchctl query 'DESCRIBE results'\n"
           "  benchctl query 'SELECT case_name, max(median_ms) FROM results GROUP BY 1'"},
          Query};
}

}  // namespace bench
