#include <absl/time/clock.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "controller/archive/job_search.h"
#include "controller/queue/roster.h"
#include "controller/web/views.h"
#include "report/html/site_pages.h"
#include "report/json_report.h"
#include "report/queue_report.h"
#include "report/rows.h"

namespace bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kRowsAtHome = 15;
constexpr int kRowsOfSearch = 50;
constexpr int kChangesReadForHome = 300;
constexpr size_t kBisectionsAtHome = 5;

struct Page {
  int64_t offset;
  int64_t end;
};

absl::StatusOr<Page> ReadPage(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const int limit, visitor.Limit(200, 1000));
  ASSIGN_OR_RETURN(const int64_t offset, visitor.Number("offset", 0, INT32_MAX));
  return Page{offset, offset + limit};
}

// What `benchctl` prints, with that page of its list.
std::string PageOf(const std::string& whole, const char* key, Page page) {
  Json json = Json::parse(whole);
  const Json::array_t all = std::move(json[key]);
  const auto size = std::ssize(all);
  json[key] = Json::array_t(all.begin() + std::min(page.offset, size),
                            all.begin() + std::min(page.end, size));
  json["next_offset"] = page.end < size ? Json(page.end) : Json();
  return Dump(json);
}

absl::StatusOr<v1::RunnerListing> ReadRunners(const PageSources& sources) {
  ASSIGN_OR_RETURN(const FleetView view, ViewFleet(sources.queue, sources.authority, absl::Now()));
  v1::RunnerListing listing;
  for (const auto& [name, status] : view.runners) *listing.add_runners() = status;
  return listing;
}

absl::StatusOr<stored::RunListing> ReadRuns(const Visitor& visitor, int usual_limit) {
  stored::RunsRequest request;
  ASSIGN_OR_RETURN(const int limit, visitor.Limit(usual_limit, archive::kMostRuns));
  request.set_limit(limit);
  ASSIGN_OR_RETURN(const int64_t before, visitor.Number("before", 0));
  request.set_before_job(before);
  ASSIGN_OR_RETURN(const int64_t after, visitor.Number("after", 0));
  request.set_after_job(after);
  request.set_text(visitor.Text("q"));
  request.set_with_open(!Trim(request.text()).empty());
  ASSIGN_OR_RETURN(archive::Snapshot snapshot, visitor.Read());
  return archive::ListRuns(visitor.sources.dataset.store(), snapshot, request);
}

}  // namespace

Body HomeView(const Visitor& visitor) {
  HomeFacts facts;
  facts.search = Trim(visitor.Text("q"));
  facts.is_first_page = visitor.Text("before").empty() && visitor.Text("after").empty();
  const bool is_overview = facts.search.empty() && facts.is_first_page;
  facts.runs = ReadRuns(visitor, is_overview ? kRowsAtHome : kRowsOfSearch);
  if (absl::IsOutOfRange(facts.runs.status())) return facts.runs.status();
  if (!is_overview) return HomePage(facts);
  ASSIGN_OR_RETURN(facts.queue, visitor.sources.queue.List(absl::Now()));
  ASSIGN_OR_RETURN(facts.runners, ReadRunners(visitor.sources));
  ASSIGN_OR_RETURN(facts.changes, ReadChanges(visitor, "", kChangesReadForHome));
  KeepChangesOnBranch(visitor, nullptr, facts.changes);
  ASSIGN_OR_RETURN(facts.bisections, ReadBisections(visitor, "", kBisectionsAtHome));
  facts.repositories = visitor.RepositoriesOf(ProjectsIn(facts.changes));
  return HomePage(facts);
}

Body QueueJson(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const Page page, ReadPage(visitor));
  ASSIGN_OR_RETURN(const v1::QueueListing listing,
                   visitor.sources.queue.List(absl::Now(), page.end + 1));
  return PageOf(RenderQueue(listing, {Format::kJson}), "jobs", page);
}

Body RunnersJson(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const Page page, ReadPage(visitor));
  ASSIGN_OR_RETURN(const v1::RunnerListing listing, ReadRunners(visitor.sources));
  return PageOf(RenderRunners(listing, {Format::kJson}), "runners", page);
}

Body RunsJson(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const stored::RunListing listing, ReadRuns(visitor, 50));
  visitor.NoteDamage(listing.damage());
  return RowToJson(listing);
}

}  // namespace bench
