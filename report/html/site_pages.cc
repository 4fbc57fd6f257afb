#include "report/html/site_pages.h"

#include <absl/strings/str_split.h>

#include <nlohmann/json.hpp>

#include "base/http_client.h"
#include "base/text.h"
#include "report/archive_report.h"
#include "report/queue_report.h"

namespace bench {
namespace {

using nlohmann::json;

constexpr size_t kCommitsAtHome = 5;

void AddQueue(const v1::QueueListing& queue, json& values) {
  for (const v1::JobStatus& job : queue.jobs()) {
    values["jobs"].push_back({{"job", job.job()},
                              {"refs", DescribeRefs(job.base_ref(), job.candidate_ref())},
                              {"phase", Phase(job) + (job.background() ? " (background)" : "")},
                              {"obstacle", job.obstacle()},
                              {"project", job.project()},
                              {"owner", job.owner()},
                              {"runner", job.runner()},
                              {"start", ExpectedStart(job)}});
  }
  values["has_jobs"] = !queue.jobs().empty();
  const auto running = std::ranges::count(queue.jobs(), v1::RUNNING, &v1::JobStatus::state);
  values["headline"] = queue.jobs().empty()
                           ? "The queue is empty"
                           : fmt::format("Queue: {} running, {} waiting", running, queue.waiting());
}

void AddRunners(const v1::RunnerListing& listing, json& values) {
  for (const v1::RunnerStatus& runner : listing.runners()) {
    const bool is_heard =
        runner.state() != v1::RunnerStatus::OFFLINE && runner.state() != v1::RunnerStatus::REVOKED;
    values["runners"].push_back({{"name", runner.name()},
                                 {"state", Lowercase(v1::RunnerStatus::State_Name(runner.state()))},
                                 {"problem", runner.problem()},
                                 {"checks", is_heard ? "✓ All pass" : "Unknown"}});
  }
  values["has_runners"] = !listing.runners().empty();
}

void AddRuns(const v1::archive::RunListing& listing, json& values) {
  for (int i = 0; i < listing.runs_size(); ++i) {
    const v1::archive::Run& run = listing.runs(i);
    values["runs"].push_back(
        {{"job", run.job()},
         {"summary", run.summary().empty() ? "It is " + run.state() + "." : run.summary()},
         {"project", run.project()},
         {"owner", listing.owners(i)},
         {"regressed", run.regressions() > 0},
         {"note", run.note()},
         {"refs", DescribeRefs(run.base_ref(), run.candidate_ref())},
         {"submitted", Minute(run.submitted_at())}});
  }
  values["has_runs"] = !listing.runs().empty();
  if (listing.has_newest_job()) values["newer"] = listing.newest_job();
  if (listing.has_next_before()) values["older"] = listing.next_before();
}

}  // namespace

std::string HomePage(const HomeFacts& facts) {
  json values = ChangeValues(facts.changes, facts.repositories, kCommitsAtHome);
  values.update(BisectionValues(facts.bisections));
  values.update({{"search", facts.search},
                 {"query", EscapeForUrl(facts.search)},
                 {"is_overview", facts.search.empty() && facts.is_first_page}});
  AddQueue(facts.queue, values);
  AddRunners(facts.runners, values);
  AddRuns(facts.runs.value_or(v1::archive::RunListing()), values);
  if (!facts.runs.ok()) values["problem"] = "The archive can't be read. See Storage.";
  return FillPage("home.html", "Queue", values);
}

std::string ErrorPage(const std::string& title, const std::string& message, bool may_browse) {
  json parts = json::array();
  // A message has its commands between backticks.
  for (const absl::string_view text : absl::StrSplit(message, '`'))
    parts.push_back({{"text", std::string(text)}, {"is_code", parts.size() % 2 == 1}});
  return FillPage("error.html", title,
                  {{"title", title}, {"parts", parts}, {"may_browse", may_browse}});
}

std::string StoragePage(const v1::archive::Storage& storage) {
  Document document = LayOutStorage(storage);
  document.sections[0].title = "Maintenance";
  if (document.sections.size() > 1) document.sections[1].title = "Parquet files";
  json values = SectionValues(document.sections);
  values["headline"] = document.headline;
  return FillPage("storage.html", "Storage", values);
}

}  // namespace bench
