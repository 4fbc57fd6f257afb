#include <absl/time/clock.h>

#include "controller/archive/history.h"
#include "controller/queue/roster.h"
#include "controller/web/views.h"
#include "report/html/site_pages.h"
#include "report/queue_report.h"
#include "report/rows.h"

namespace bench {
namespace {

constexpr int kRowsAtHome = 15;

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
  ASSIGN_OR_RETURN(archive::Snapshot snapshot, visitor.Read());
  return archive::ListRuns(snapshot, request);
}

}  // namespace

Body HomeView(const Visitor& visitor) {
  HomeFacts facts{.runs = ReadRuns(visitor, kRowsAtHome)};
  if (absl::IsOutOfRange(facts.runs.status())) return facts.runs.status();
  ASSIGN_OR_RETURN(facts.queue, visitor.sources.queue.List(absl::Now()));
  ASSIGN_OR_RETURN(facts.runners, ReadRunners(visitor.sources));
  ASSIGN_OR_RETURN(facts.changes, ReadChanges(visitor, kRowsAtHome));
  return HomePage(facts);
}

Body QueueJson(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const v1::QueueListing listing, visitor.sources.queue.List(absl::Now()));
  return RenderQueue(listing, {Format::kJson});
}

Body RunnersJson(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const v1::RunnerListing listing, ReadRunners(visitor.sources));
  return RenderRunners(listing, {Format::kJson});
}

Body RunsJson(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const stored::RunListing listing, ReadRuns(visitor, 50));
  return RowToJson(listing);
}

}  // namespace bench
