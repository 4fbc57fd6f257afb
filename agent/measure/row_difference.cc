#include "agent/measure/row_difference.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace bench {
namespace {

using nlohmann::json;

// Two orders of adding up floats stay within this share of each other.
constexpr double kToleranceOfFloats = 1e-9;
constexpr size_t kMostBytesInRow = size_t{64} << 10;
constexpr size_t kMostUnmatchedRowsKept = 500;
constexpr int kMostShown = 20;
constexpr size_t kLongestShownRow = 300;

bool AreClose(const json& one, const json& other) {
  if (one.is_number() && other.is_number() && (one.is_number_float() || other.is_number_float())) {
    const auto [a, b] = std::pair(one.get<double>(), other.get<double>());
    return std::abs(a - b) <= kToleranceOfFloats * std::max(std::abs(a), std::abs(b));
  }
  if (!one.is_structured() || one.type() != other.type()) return one == other;
  if (one.size() != other.size()) return false;
  for (auto a = one.begin(), b = other.begin(); a != one.end(); ++a, ++b) {
    if ((one.is_object() && a.key() != b.key()) || !AreClose(*a, *b)) return false;
  }
  return true;
}

// So coarsely that close rows nearly always come out equal, and so sort to the same place.
void RoundFloats(json& value) {
  if (value.is_number_float()) {
    const double rounded = std::strtod(fmt::format("{:.6g}", value.get<double>()).c_str(), nullptr);
    const bool is_whole = rounded == std::trunc(rounded) && std::abs(rounded) < 1e15;
    value = is_whole ? json(static_cast<int64_t>(rounded)) : json(rounded);
  } else if (value.is_structured()) {
    for (json& part : value) RoundFloats(part);
  }
}

// One side's rows in order, and those of them that the other side lacks.
class SortedRows {
 public:
  absl::Status Load(const fs::path& file, const fs::path& sorted, const Cancelled& cancelled) {
    RETURN_IF_ERROR(WriteWithKeys(file, sorted, cancelled));
    ASSIGN_OR_RETURN(
        const Completed done,
        Run({{"sort", "--buffer-size=16M", "-T", sorted.parent_path(), "-o", sorted, sorted},
             Environment{{"LC_ALL", "C"}}},
            cancelled));
    if (!done.succeeded()) return Outage("cannot sort a result's rows: {}", done.errors);
    lines_.open(sorted);
    Advance();
    return absl::OkStatus();
  }

  // Empty at the end.
  const std::string& line() const { return line_; }
  std::string_view Key() const { return std::string_view(line_).substr(0, line_.find('\t')); }
  json Row() const { return json::parse(line_.substr(line_.find('\t') + 1)); }
  void Advance() {
    if (!std::getline(lines_, line_)) line_.clear();
  }

  void PassUnmatched() {
    json row = Row();
    Tally(row, 1);
    if (unmatched.size() < kMostUnmatchedRowsKept) unmatched.push_back(std::move(row));
    Advance();
  }

  // Those that rounding has put in different places.
  void MatchWith(SortedRows& other) {
    std::erase_if(unmatched, [&](const json& row) {
      const auto twin = std::ranges::find_if(
          other.unmatched, [&](const json& candidate) { return AreClose(row, candidate); });
      if (twin == other.unmatched.end()) return false;
      Tally(row, -1);
      other.Tally(*twin, -1);
      other.unmatched.erase(twin);
      return true;
    });
  }

  void Show(google::protobuf::RepeatedPtrField<std::string>& shown) const {
    for (const json& row : unmatched) {
      if (shown.size() == kMostShown) return;
      *shown.Add() = Shorten(PrintableLine(TextOf(row)), kLongestShownRow);
    }
  }

  std::vector<std::string> columns;
  int64_t rows = 0;
  std::vector<json> unmatched;
  int64_t unmatched_count = 0;
  std::vector<uint64_t> unmatched_sums;  // Of each column's hashes.

 private:
  // Each line is the rounded row and, if that is another, a tab and the row.
  absl::Status WriteWithKeys(const fs::path& file, const fs::path& target,
                             const Cancelled& cancelled) {
    std::ifstream input(file);
    std::ofstream output(target);
    bool has_header = false;
    int64_t number = 0;
    for (std::string text; std::getline(input, text);) {
      if (++number % 4096 == 0 && cancelled && cancelled()) return Interrupted();
      if (text.size() > kMostBytesInRow)
        return BadInput("line {} is longer than {} KiB", number, kMostBytesInRow >> 10);
      if (Trim(text).empty()) continue;
      absl::StatusOr<json> row = ParseJson(text);
      if (!row.ok() || !(row->is_array() || (row->is_string() && has_header)))
        return BadInput("line {} is no JSON list", number);
      if (!std::exchange(has_header, true)) {
        for (const json& name : *row)
          columns.push_back(name.is_string() ? name.get<std::string>() : name.dump());
        unmatched_sums.resize(columns.size());
        continue;
      }
      rows += row->is_array() ? 1 : 0;
      const std::string exact = row->dump();
      RoundFloats(*row);
      const std::string key = row->dump();
      output << key << (key == exact ? "" : "\t" + exact) << '\n';
    }
    return output.flush() ? absl::OkStatus() : SystemError("write " + target.string());
  }

  void Tally(json row, int sign) {
    unmatched_count += sign;
    if (!row.is_array()) return;
    RoundFloats(row);
    for (size_t column = 0; column < std::min(row.size(), columns.size()); ++column)
      unmatched_sums[column] += sign * std::hash<std::string>()(row[column].dump());
  }

  std::string TextOf(const json& row) const {
    if (row.is_string()) return row;
    std::vector<std::string> cells;
    cells.reserve(row.size());
    for (size_t column = 0; column < row.size(); ++column)
      cells.push_back((column < columns.size() ? columns[column] + "=" : "") + row[column].dump());
    return Join(cells, ", ");
  }

  std::ifstream lines_;
  std::string line_;
};

std::vector<std::string> DifferingColumns(const SortedRows& base, const SortedRows& candidate) {
  std::vector<std::string> names;
  // A side that printed nothing has no columns to speak of.
  if (base.columns.empty() || candidate.columns.empty()) return names;
  for (const auto& [own, other] : {std::pair(&base, &candidate), std::pair(&candidate, &base)}) {
    std::ranges::copy_if(own->columns, std::back_inserter(names), [other = other](auto& name) {
      return std::ranges::count(other->columns, name) == 0;
    });
  }
  // A row that is missing would make every column differ.
  if (base.columns != candidate.columns || base.rows != candidate.rows) return names;
  for (size_t column = 0; column < base.columns.size(); ++column) {
    if (base.unmatched_sums[column] != candidate.unmatched_sums[column])
      names.push_back(base.columns[column]);
  }
  return names;
}

}  // namespace

absl::StatusOr<v1::RowDifference> CompareRows(const fs::path& base, const fs::path& candidate,
                                              const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(const TemporaryFolder work, TemporaryFolder::Create(base.parent_path()));
  SortedRows first;
  SortedRows second;
  RETURN_IF_ERROR(first.Load(base, work.path() / "base", cancelled));
  RETURN_IF_ERROR(second.Load(candidate, work.path() / "candidate", cancelled));
  while (!first.line().empty() || !second.line().empty()) {
    if (first.line() == second.line() ||
        (first.Key() == second.Key() && AreClose(first.Row(), second.Row()))) {
      first.Advance();
      second.Advance();
    } else if (second.line().empty() || (!first.line().empty() && first.line() < second.line())) {
      first.PassUnmatched();
    } else {
      second.PassUnmatched();
    }
  }
  first.MatchWith(second);

  v1::RowDifference difference;
  difference.set_base_rows(first.rows);
  difference.set_candidate_rows(second.rows);
  difference.set_only_base_count(first.unmatched_count);
  difference.set_only_candidate_count(second.unmatched_count);
  first.Show(*difference.mutable_only_base());
  second.Show(*difference.mutable_only_candidate());
  for (const std::string& name : DifferingColumns(first, second)) {
    if (difference.columns_size() < kMostShown)
      difference.add_columns(Shorten(PrintableLine(name), kLongestShownRow));
  }
  return difference;
}

}  // namespace bench
