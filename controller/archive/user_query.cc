#include "controller/archive/user_query.h"

#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "base/text.h"
#include "controller/archive/hot_rows.h"
#include "controller/archive/samples.h"

namespace bench::archive {
namespace {

using nlohmann::json;

constexpr size_t kBytesInMessage = 256 << 10;
constexpr size_t kMaxResultBytes = 128 * kMiB;
constexpr size_t kBytesOfEmptyCell = 8;
constexpr const char* kViews = "The views are results, samples, runs and series.";

// DuckDB opens only the archive's files. This explains that, and keeps deleted jobs out of sight.
absl::Status CheckTables(const json& statement) {
  const std::set<std::string> harmless = {"generate_series", "json_each", "range", "unnest"};
  for (std::vector<const json*> nodes = {&statement}; !nodes.empty();) {
    const json& node = *nodes.back();
    nodes.pop_back();
    if (Member(node, "type") == "TABLE_FUNCTION") {
      const std::string name = Lowercase(node.at("function").value("function_name", ""));
      if (!harmless.contains(name))
        return BadInput("a query may not call the table function {}. {}", Quote(name), kViews);
    }
    if (Member(node, "type") == "BASE_TABLE") {
      const std::string name = node.value("catalog_name", "") + node.value("schema_name", "") +
                               node.value("table_name", "");
      const auto is_ours = [lower = Lowercase(name)](const Kind& kind) {
        return lower.ends_with(std::string("hot_") + kind.name) ||
               lower.ends_with(std::string("listed_") + kind.name);
      };
      if (name.find_first_of("./") != std::string::npos || std::ranges::any_of(Kinds(), is_ours))
        return BadInput("a query may not read {}. {}", Quote(name), kViews);
    }
    for (const json& child : node) {
      if (child.is_structured()) nodes.push_back(&child);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<json> Parse(Sql& sql, const std::string& text) {
  ASSIGN_OR_RETURN(const auto parsed,
                   sql.Texts("SELECT json_serialize_sql(" + SqlText(text) + ")"));
  json tree = json::parse(parsed.at(0), nullptr, /*allow_exceptions=*/false);
  if (Member(tree, "error_type") != "parser") return tree;
  return BadInput("the query has a {}.", Printable(tree.value("error_message", "")));
}

// Gives a statement that `query()` can run.
absl::StatusOr<std::string> Prepare(Sql& sql, const std::string& query) {
  ASSIGN_OR_RETURN(const json tree, Parse(sql, query));
  if (Member(tree, "statements").size() == 1) {
    RETURN_IF_ERROR(CheckTables(tree));
    return query;
  }
  // DuckDB makes several statements of a PIVOT that lists no values. A text that parses both alone
  // and in parentheses is still just one query.
  const std::string copy = fmt::format("CREATE TEMP TABLE pivoted AS FROM (\n{}\n)",
                                       query.substr(0, query.find_last_not_of("; \t\n") + 1));
  if (!Parse(sql, copy).ok())
    return BadInput("a query must be one SELECT, since it is read-only. {}", kViews);
  if (const absl::Status copied = sql.Run(copy); !copied.ok())
    return BadInput("{}\n{}", Message(copied), kViews);
  return "FROM pivoted";
}

std::string ViewsSql(const Snapshot& snapshot, const std::string& project) {
  const std::string is_wanted =
      project.empty() ? "true" : fmt::format("lower(project) = lower({})", SqlText(project));
  const std::string is_in_use =
      !snapshot.edits.empty()
          ? fmt::format("id IN (SELECT series FROM {} SEMI JOIN runs USING (job))",
                        snapshot.Stored("results"))
          : "true";
  return fmt::format(
      R"(CREATE TEMP VIEW runs AS SELECT * EXCLUDE (checksum) FROM {runs} WHERE {is_wanted};
      CREATE TEMP VIEW series AS FROM {series} WHERE {is_wanted} AND {is_in_use};
      CREATE TEMP VIEW results AS SELECT
        r.job, if(is_candidate, 'candidate', 'base') AS side, s.project, suite, case_name, scale,
        r.series, if(is_candidate, candidate_ref, base_ref) AS ref,
        if(is_candidate, candidate_commit, base_commit) AS commit,
        if(is_candidate, candidate_committed_at, base_committed_at) AS committed_at,
        if(is_candidate, candidate_trusted, base_trusted) AS trusted, submitted_at AS measured_at,
        runner, note, status, nullif(message, '') AS message, {samples} AS samples_ms,
        list_median(samples_ms) AS median_ms, steps, peak_bytes, metrics::JSON AS metrics,
        time_verdict, time_ratio, time_low, time_high,
        memory_verdict, memory_ratio, memory_low, memory_high
      FROM {results} r JOIN runs u ON r.job = u.job JOIN {series} s ON r.series = s.id;
      CREATE TEMP VIEW samples AS SELECT job, side, project, case_name, series, commit,
        generate_subscripts(samples_ms, 1) AS number, unnest(samples_ms) AS elapsed_ms
      FROM results)",
      fmt::arg("runs", snapshot.Runs()), fmt::arg("series", snapshot.Series()),
      fmt::arg("is_wanted", is_wanted), fmt::arg("is_in_use", is_in_use),
      fmt::arg("results", snapshot.Stored("results")), fmt::arg("samples", kSamplesSql));
}

}  // namespace

absl::Status RunUserQuery(Snapshot& snapshot, const stored::QueryRequest& request,
                          const std::function<absl::Status(const stored::QueryRows&)>& send) {
  RETURN_IF_ERROR(snapshot.sql->Run(ViewsSql(snapshot, request.project())));
  ASSIGN_OR_RETURN(const std::string query, Prepare(*snapshot.sql, request.sql()));
  std::vector<std::string> columns;
  stored::QueryRows rows;
  size_t bytes = 0;
  size_t sent = 0;
  const auto flush = [&] {
    if (sent == 0) rows.mutable_columns()->Add(columns.begin(), columns.end());
    sent = bytes;
    return send(std::exchange(rows, {}));
  };
  const absl::Status read = snapshot.sql->ReadText(
      "SELECT to_json(COLUMNS(*)) AS \"\\0\" FROM query(" + SqlText(query) + ")", columns,
      [&](std::string_view cell) {
        rows.add_cells(cell.empty() ? "null" : std::string(cell));
        bytes += cell.size() + kBytesOfEmptyCell;
        if (bytes > kMaxResultBytes || bytes - sent > kMaxResultBytes / 4) {
          return Failure(
              "the result exceeds {} MiB, or a row {}. Add a LIMIT, or read the files directly.",
              kMaxResultBytes / kMiB, kMaxResultBytes / kMiB / 4);
        }
        const bool ends_row = rows.cells_size() % columns.size() == 0;
        return ends_row && bytes - sent >= kBytesInMessage ? flush() : absl::OkStatus();
      });
  if (absl::IsFailedPrecondition(read)) return BadInput("{}\n{}", Message(read), kViews);
  RETURN_IF_ERROR(read);
  return flush();
}

}  // namespace bench::archive
