#include <nlohmann/json.hpp>

#include "base/http_client.h"
#include "base/text.h"
#include "controller/archive/history.h"
#include "controller/archive/net_changes.h"
#include "controller/web/views.h"
#include "report/html/history_page.h"
#include "report/html/page.h"
#include "report/html/site_pages.h"
#include "report/json_report.h"
#include "report/rows.h"

namespace bench {
namespace {

constexpr int kPointsOnPage = 300;
constexpr int kPointsInPlots = 5000;
// With more, the plots too have only the page's results.
constexpr int kMostSeriesPlottedWhole = 10;
constexpr int kMostInPage = 10'000;
constexpr int kCommitsInSmallPlot = 60;
constexpr size_t kBisectionsOfCase = 20;

// With `for_plots`, it has the newest so many points, whichever page the address asks for.
absl::StatusOr<stored::History> ReadHistory(const Visitor& visitor, archive::Snapshot& snapshot,
                                            bool for_plots = false) {
  stored::HistoryRequest request;
  request.set_case_name(visitor.Text("case"));
  request.set_project(visitor.Text("project"));
  request.set_scale(visitor.Text("scale"));
  ASSIGN_OR_RETURN(const int64_t series, visitor.Number("series", 0, INT64_MAX));
  request.set_series(series);
  ASSIGN_OR_RETURN(const int limit, visitor.Limit(kPointsOnPage, kMostInPage));
  request.set_limit(for_plots ? kPointsInPlots : limit);
  ASSIGN_OR_RETURN(const int64_t offset, visitor.Number("offset", 0, INT32_MAX));
  request.set_offset(for_plots ? 0 : offset);
  return archive::ReadHistory(visitor.sources.dataset.store(), snapshot,
                              visitor.sources.submitter.branches(), request);
}

absl::Status ReadPageAndPlots(const Visitor& visitor, HistoryFacts& facts) {
  ASSIGN_OR_RETURN(archive::Snapshot snapshot, visitor.Read());
  ASSIGN_OR_RETURN(facts.history, ReadHistory(visitor, snapshot));
  if ((facts.history.has_next_offset() || facts.offset > 0) &&
      facts.history.lines_size() <= kMostSeriesPlottedWhole) {
    ASSIGN_OR_RETURN(facts.plotted, ReadHistory(visitor, snapshot, /*for_plots=*/true));
  }
  return absl::OkStatus();
}

struct CaseNames {
  std::vector<std::string> names;
  std::optional<int64_t> next_offset;
  std::vector<std::string> damage;
};

absl::StatusOr<CaseNames> ReadCases(const Visitor& visitor, archive::Snapshot& snapshot,
                                    const std::string& project) {
  ASSIGN_OR_RETURN(const int limit, visitor.Limit(1000, kMostInPage));
  ASSIGN_OR_RETURN(const int64_t offset, visitor.Number("offset", 0));
  ASSIGN_OR_RETURN(const std::vector<std::string> all, archive::CaseNames(snapshot, project));
  const int64_t end = std::min(offset + limit, std::ssize(all));
  return CaseNames{{all.begin() + std::min(offset, end), all.begin() + end},
                   end < std::ssize(all) ? std::optional(end) : std::nullopt,
                   snapshot.damage};
}

Body CasesView(const Visitor& visitor) {
  ASSIGN_OR_RETURN(archive::Snapshot snapshot, visitor.Read());
  ASSIGN_OR_RETURN(const std::vector<std::string> projects, archive::ProjectNames(snapshot));
  CasesFacts facts{.projects = {projects.begin(), projects.end()}};
  facts.project = ChosenProject(visitor, facts.projects);
  ASSIGN_OR_RETURN(const CaseNames listed, ReadCases(visitor, snapshot, facts.project));
  facts.offset = visitor.Number("offset", 0).value_or(0);
  facts.next_offset = listed.next_offset;
  std::vector<CaseOverview>& cases = facts.cases;
  cases.reserve(listed.names.size());
  for (const std::string& name : listed.names) cases.push_back({name});
  if (const auto branch = visitor.sources.submitter.branches().Of(facts.project)) {
    const int last = static_cast<int>(branch->commits.size()) - 1;
    const int first = std::max(last - kCommitsInSmallPlot, 0);
    facts.span = fmt::format("the latest {} of {}", Count(last - first, "commit"), branch->name);
    ASSIGN_OR_RETURN(const auto tracks, archive::ReadTracks(visitor.sources.dataset.store(),
                                                            snapshot, *branch, first, last));
    // Of a case's tracks, the one with the most comparisons.
    std::map<std::string, const archive::Track*> busiest;
    for (const archive::Track& track : tracks) {
      const archive::Track*& kept = busiest[track.series.case_name()];
      if (kept == nullptr || track.time.size() > kept->time.size()) kept = &track;
    }
    for (CaseOverview& one : cases) {
      const archive::Track* track = busiest[one.name];
      if (track == nullptr) continue;
      int start = last;
      for (const Link& link : track->time) start = std::min({start, link.from, link.to});
      one = {one.name, Chain(track->time, start, last), track->is_failing, track->is_removed};
    }
  }
  return CasesPage(facts);
}

}  // namespace

absl::StatusOr<v1::history::ChangeListing> ReadChanges(const Visitor& visitor,
                                                       const std::string& project, int limit,
                                                       int64_t before) {
  v1::history::ChangesRequest request;
  request.set_case_name(visitor.Text("case"));
  request.set_project(project);
  request.set_limit(limit);
  request.set_before(before);
  return archive::ListChanges(visitor.sources.dataset, request, visitor.gave_up);
}

Body HistoryView(const Visitor& visitor) {
  if (visitor.Text("case").empty()) return CasesView(visitor);
  HistoryFacts facts{.offset = visitor.Number("offset", 0).value_or(0),
                     .shows_raw_values = visitor.Text("view") == "raw"};
  RETURN_IF_ERROR(ReadPageAndPlots(visitor, facts));
  ASSIGN_OR_RETURN(facts.changes, ReadChanges(visitor, visitor.Text("project"), kPointsOnPage));
  KeepChangesOnBranch(visitor, nullptr, facts.changes);
  ASSIGN_OR_RETURN(facts.bisections,
                   ReadBisections(visitor, facts.history.case_name(), kBisectionsOfCase));
  std::set<std::string> projects;
  for (const auto& line : facts.history.lines()) projects.insert(line.series().project());
  facts.repositories = visitor.RepositoriesOf(projects);
  facts.address = HistoryAddress(facts.history.case_name(), visitor.Text("project"));
  for (const char* filter : {"scale", "series", "limit"}) {
    if (!visitor.Text(filter).empty())
      facts.address += fmt::format("&{}={}", filter, EscapeForUrl(visitor.Text(filter)));
  }
  return HistoryPage(facts);
}

Body HistoryJson(const Visitor& visitor) {
  ASSIGN_OR_RETURN(archive::Snapshot snapshot, visitor.Read());
  ASSIGN_OR_RETURN(const stored::History history, ReadHistory(visitor, snapshot));
  visitor.NoteDamage(history.damage());
  return RowToJson(history);
}

Body CasesJson(const Visitor& visitor) {
  ASSIGN_OR_RETURN(archive::Snapshot snapshot, visitor.Read());
  ASSIGN_OR_RETURN(const CaseNames cases, ReadCases(visitor, snapshot, visitor.Text("project")));
  visitor.NoteDamage(cases.damage);
  nlohmann::ordered_json json = {
      {"cases", cases.names}, {"next_offset", nullptr}, {"damage", cases.damage}};
  if (cases.next_offset) json["next_offset"] = *cases.next_offset;
  return Dump(json);
}

Body ChangesJson(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const int limit, visitor.Limit(50, 1000));
  ASSIGN_OR_RETURN(const int64_t before, visitor.Number("before", 0));
  ASSIGN_OR_RETURN(const auto changes,
                   ReadChanges(visitor, visitor.Text("project"), limit, before));
  visitor.NoteDamage(changes.damage());
  return RowToJson(changes);
}

Body StorageView(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const stored::Storage storage, visitor.sources.maintenance.Describe());
  return StoragePage(storage);
}

Body StorageJson(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const stored::Storage storage, visitor.sources.maintenance.Describe());
  visitor.NoteDamage(storage.damage());
  return RowToJson(storage);
}

}  // namespace bench
