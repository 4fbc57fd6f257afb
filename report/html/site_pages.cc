#include "report/html/site_pages.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "report/archive_report.h"
#include "report/queue_report.h"

namespace bench {
namespace {

using nlohmann::json;

std::string Refs(const std::string& base, const std::string& candidate) {
  return ShortRef(base) + (candidate.empty() ? "" : " → " + ShortRef(candidate));
}

void AddQueue(const v1::QueueListing& queue, json& values) {
  for (const v1::JobStatus& job : queue.jobs()) {
    values["jobs"].push_back({{"job", job.job()},
                              {"refs", Refs(job.base_ref(), job.candidate_ref())},
                              {"phase", Phase(job) + (job.background() ? " (background)" : "")},
                              {"obstacle", job.obstacle()},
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
  for (const v1::archive::Run& run : listing.runs()) {
    values["runs"].push_back({{"job", run.job()},
                              {"summary", run.summary()},
                              {"regressed", run.regressions() > 0},
                              {"note", run.note()},
                              {"refs", Refs(run.base_ref(), run.candidate_ref())},
                              {"submitted", Minute(run.submitted_at())}});
  }
  values["has_runs"] = !listing.runs().empty();
  values["damage"] = listing.damage();
  if (listing.has_next_before()) values["older"] = listing.next_before();
}

}  // namespace

std::string HomePage(const HomeFacts& facts) {
  json values = ChangeValues(facts.changes);
  AddQueue(facts.queue, values);
  AddRunners(facts.runners, values);
  AddRuns(facts.runs.value_or(v1::archive::RunListing()), values);
  if (!facts.runs.ok()) values["problem"] = "The archive can't be read. See Storage.";
  return FillPage("home.html", "Queue", values);
}

std::string CasesPage(const std::vector<std::string>& names, std::optional<int64_t> next_offset) {
  json values = {{"has_cases", !names.empty()}};
  for (const std::string& name : names)
    values["cases"].push_back({{"case", name}, {"history", HistoryAddress(name)}});
  if (next_offset) values["next"] = *next_offset;
  return FillPage("cases.html", "History", values);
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
