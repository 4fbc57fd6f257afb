#include <nlohmann/json.hpp>

#include "base/http_client.h"
#include "controller/archive/history.h"
#include "controller/web/views.h"
#include "report/html/history_page.h"
#include "report/html/site_pages.h"
#include "report/json_report.h"
#include "report/rows.h"

namespace bench {
namespace {

constexpr int kPointsOnPage = 300;
constexpr int kMostInPage = 10'000;

absl::StatusOr<stored::History> ReadHistory(const Visitor& visitor) {
  stored::HistoryRequest request;
  request.set_case_name(visitor.Text("case"));
  request.set_project(visitor.Text("project"));
  request.set_scale(visitor.Text("scale"));
  ASSIGN_OR_RETURN(const int64_t series, visitor.Number("series", 0, INT64_MAX));
  request.set_series(series);
  ASSIGN_OR_RETURN(const int limit, visitor.Limit(kPointsOnPage, kMostInPage));
  request.set_limit(limit);
  ASSIGN_OR_RETURN(const int64_t offset, visitor.Number("offset", 0, INT32_MAX));
  request.set_offset(offset);
  ASSIGN_OR_RETURN(archive::Snapshot snapshot, visitor.Read());
  return archive::ReadHistory(visitor.sources.dataset.store(), snapshot, request);
}

struct CaseNames {
  std::vector<std::string> names;
  std::optional<int64_t> next_offset;
};

absl::StatusOr<CaseNames> ReadCases(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const int limit, visitor.Limit(1000, kMostInPage));
  ASSIGN_OR_RETURN(const int64_t offset, visitor.Number("offset", 0));
  ASSIGN_OR_RETURN(archive::Snapshot snapshot, visitor.Read());
  ASSIGN_OR_RETURN(const std::vector<std::string> all, archive::CaseNames(snapshot));
  const int64_t end = std::min(offset + limit, std::ssize(all));
  return CaseNames{{all.begin() + std::min(offset, end), all.begin() + end},
                   end < std::ssize(all) ? std::optional(end) : std::nullopt};
}

}  // namespace

absl::StatusOr<v1::history::ChangeListing> ReadChanges(const Visitor& visitor, int limit,
                                                       int64_t before) {
  v1::history::ChangesRequest request;
  request.set_case_name(visitor.Text("case"));
  request.set_project(visitor.Text("project"));
  request.set_limit(limit);
  request.set_before(before);
  return archive::ListChanges(visitor.sources.dataset, request, visitor.gave_up);
}

Body HistoryView(const Visitor& visitor) {
  if (visitor.Text("case").empty()) {
    ASSIGN_OR_RETURN(const CaseNames cases, ReadCases(visitor));
    return CasesPage(cases.names, cases.next_offset);
  }
  ASSIGN_OR_RETURN(const stored::History history, ReadHistory(visitor));
  ASSIGN_OR_RETURN(const auto changes, ReadChanges(visitor, kPointsOnPage));
  std::map<std::string, std::string> repositories;
  for (const auto& line : history.lines()) {
    v1::ProjectChoice choice;
    choice.set_project(line.series().project());
    if (repositories.contains(choice.project())) continue;
    repositories[choice.project()] =
        visitor.sources.projects.Load(choice).value_or(Profile()).repository;
  }
  std::string address = HistoryAddress(history.case_name());
  for (const char* filter : {"project", "scale", "series", "limit"}) {
    if (!visitor.Text(filter).empty())
      address += fmt::format("&{}={}", filter, EscapeForUrl(visitor.Text(filter)));
  }
  return HistoryPage(history, changes, repositories, address);
}

Body HistoryJson(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const stored::History history, ReadHistory(visitor));
  return RowToJson(history);
}

Body CasesJson(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const CaseNames cases, ReadCases(visitor));
  nlohmann::ordered_json json = {{"cases", cases.names}, {"next_offset", nullptr}};
  if (cases.next_offset) json["next_offset"] = *cases.next_offset;
  return Dump(json);
}

Body ChangesJson(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const int limit, visitor.Limit(50, 1000));
  ASSIGN_OR_RETURN(const int64_t before, visitor.Number("before", 0));
  ASSIGN_OR_RETURN(const auto changes, ReadChanges(visitor, limit, before));
  return RowToJson(changes);
}

Body StorageView(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const stored::Storage storage, visitor.sources.maintenance.Describe());
  return StoragePage(storage);
}

Body StorageJson(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const stored::Storage storage, visitor.sources.maintenance.Describe());
  return RowToJson(storage);
}

}  // namespace bench
