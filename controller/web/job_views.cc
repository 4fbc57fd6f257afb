#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <absl/time/clock.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/http_client.h"
#include "base/text.h"
#include "controller/archive/job_reader.h"
#include "controller/explain/explanations.h"
#include "controller/web/views.h"
#include "proto/job_state.h"
#include "report/html/flame_graph.h"
#include "report/html/job_page.h"
#include "report/html/sweep_page.h"
#include "report/json_report.h"

namespace bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kLogLines = 100;
constexpr size_t kMostPairsOnPage = 20'000;

absl::StatusOr<int64_t> JobNumber(const std::string& text) {
  int64_t job = 0;
  if (absl::SimpleAtoi(text, &job)) return job;
  return BadInput("name a job by its number, as in /jobs/17 or ?job=17.");
}

// Anyone may ask, so the samples of a job that is under way are not judged each time.
absl::StatusOr<v1::Report> ReadReport(const Visitor& visitor, int64_t job,
                                      archive::JobReader& reader) {
  const absl::StatusOr<v1::JobStatus> status = visitor.sources.queue.Status(job, absl::Now());
  // An imported job was never in the queue.
  if (!absl::IsInvalidArgument(status.status())) RETURN_IF_ERROR(status.status());
  ASSIGN_OR_RETURN(v1::Report report, reader.SavedOrOutline(status.value_or(v1::JobStatus())));
  RETURN_IF_ERROR(reader.AddNotices(report));
  RETURN_IF_ERROR(AttachExplanations(visitor.sources.dataset, report, visitor.gave_up));
  return report;
}

absl::StatusOr<std::string> NoteOf(const Visitor& visitor, int64_t job) {
  ASSIGN_OR_RETURN(archive::Snapshot snapshot, visitor.Read());
  ASSIGN_OR_RETURN(
      const std::vector<std::string> notes,
      snapshot.sql->Texts(fmt::format("SELECT note FROM {} WHERE job = {}", snapshot.Runs(), job)));
  return Join(notes, "");
}

// By case: the latest whose commits or releases include the job's candidate.
absl::StatusOr<std::map<std::string, int64_t>> BisectionsOf(const Visitor& visitor,
                                                            const v1::Report& report) {
  std::map<std::string, int64_t> found;
  if (std::ranges::none_of(report.cases(), &v1::CaseReport::regression)) return found;
  ASSIGN_OR_RETURN(const auto bisections, ReadBisections(visitor, "", kBisectionsSearched));
  const v1::Side& candidate = report.spec().candidate();
  for (const v1::history::Bisection& bisection : bisections) {
    const std::string& name = candidate.version().empty() ? candidate.commit() : candidate.ref();
    if (std::ranges::count(bisection.refs() | std::views::drop(1), name) > 0)
      found.try_emplace(bisection.case_name(), bisection.id());
  }
  return found;
}

ReadArtifact ReaderOfFiles(const Visitor& visitor) {
  return std::bind_front(&archive::Attachments::Get, visitor.sources.dataset.attachments());
}

Json SideJson(const v1::Process& process) {
  Json times = Json::array();
  for (const v1::Sample& sample : process.samples()) times.push_back(sample.elapsed_ms());
  return times;
}

// The events of `job` after `attempt` and `sequence`, a few at a time, with the place to go on
// from.
Body EventsJson(const Visitor& visitor, Tables::Events kind, const char* key,
                const std::function<Json(const StoredEvent&)>& describe) {
  ASSIGN_OR_RETURN(const int64_t job, JobNumber(visitor.Text("job")));
  ASSIGN_OR_RETURN(int64_t attempt, visitor.Number("attempt", 0, INT32_MAX));
  ASSIGN_OR_RETURN(int64_t sequence, visitor.Number("sequence", 0));
  ASSIGN_OR_RETURN(const int limit, visitor.Limit(1000, 10000));
  archive::JobReader reader(visitor.sources.dataset, job, visitor.gave_up);
  Json items = Json::array();
  bool has_more = true;
  while (has_more && std::ssize(items) < limit) {
    ASSIGN_OR_RETURN(auto page, reader.EventsAfter(kind, static_cast<int>(attempt), sequence));
    std::erase_if(page, [&](const StoredEvent& stored) {
      return stored.attempt > reader.first_running_attempt();
    });
    has_more = !page.empty();
    for (auto stored = page.begin(); stored != page.end() && std::ssize(items) < limit; ++stored) {
      if (Json item = describe(*stored); !item.is_null()) items.push_back(std::move(item));
      attempt = stored->attempt;
      sequence = stored->event.sequence();
    }
  }
  const Json next = {{"attempt", attempt}, {"sequence", sequence}};
  return Dump({{"job", std::to_string(job)},
               {key, items},
               {"next", has_more || !reader.has_ended() ? next : Json()}});
}

}  // namespace

Body JobView(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const int64_t job, JobNumber(visitor.request.subpath));
  archive::JobReader reader(visitor.sources.dataset, job, visitor.gave_up);
  ASSIGN_OR_RETURN(const v1::Report report, ReadReport(visitor, job, reader));
  JobFacts facts{report};
  facts.status = visitor.sources.queue.Status(job, absl::Now()).value_or(v1::JobStatus());
  facts.repository = visitor.RepositoriesOf({report.spec().project()})[report.spec().project()];
  facts.filter = {visitor.Text("case"), visitor.Text("show"), visitor.Text("sort")};
  if (!IsOpen(report.state())) facts.note = NoteOf(visitor, job).value_or("");
  ASSIGN_OR_RETURN(facts.bisections, BisectionsOf(visitor, report));
  if (const std::string& sweep = report.spec().sweep(); !sweep.empty()) {
    ASSIGN_OR_RETURN(facts.sweep, visitor.sources.dataset.store().Get(
                                      [&](Tables& tables) { return tables.JobsOfSweep(sweep); }));
  }
  facts.read_artifact = ReaderOfFiles(visitor);
  for (bool has_more = report.state() == v1::SUCCEEDED || report.state() == v1::CANCELLED;
       has_more && facts.pairs.size() < kMostPairsOnPage;) {
    absl::StatusOr<std::vector<v1::Event>> read = reader.NextResults();
    // A cancelled job's report comes from these events, so it already warns of their damage.
    if (absl::IsDataLoss(read.status()) && report.state() == v1::CANCELLED) break;
    ASSIGN_OR_RETURN(std::vector<v1::Event> events, std::move(read));
    has_more = !events.empty();
    for (v1::Event& event : events) {
      if (event.has_pair()) facts.pairs.push_back(std::move(*event.mutable_pair()));
    }
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> lines, reader.LastLogLines(kLogLines));
  facts.log = Join(lines, "\n");
  return JobPage(facts, Links::kServed);
}

Body LogText(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const int64_t job,
                   JobNumber(std::string(absl::StripSuffix(visitor.request.subpath, "/log"))));
  archive::JobReader reader(visitor.sources.dataset, job, visitor.gave_up);
  std::string log;
  for (std::pair<int, int64_t> after;;) {
    ASSIGN_OR_RETURN(const auto page,
                     reader.EventsAfter(Tables::Events::kLog, after.first, after.second));
    if (page.empty()) return log;
    for (const StoredEvent& stored : page) log += stored.event.log();
    after = {page.back().attempt, page.back().event.sequence()};
  }
}

Body JobFile(const Visitor& visitor) {
  const std::string& path = visitor.request.subpath;
  const size_t files = path.find(kFilesOfJob);
  ASSIGN_OR_RETURN(const int64_t job, JobNumber(path.substr(0, files)));
  const std::string name = UnescapeUrl(path.substr(files + kFilesOfJob.size()));
  archive::JobReader reader(visitor.sources.dataset, job, visitor.gave_up);
  ASSIGN_OR_RETURN(const v1::Report report, ReadReport(visitor, job, reader));
  const auto or_lost = [](const auto& read) {
    return absl::IsNotFound(read.status()) ? absl::DataLossError(read.status().message()) : read;
  };
  for (const v1::Explanation& explanation : report.explanations()) {
    if (NameOfFlameFile(explanation) != name || explanation.stacks().empty()) continue;
    ASSIGN_OR_RETURN(const v1::Stacks stacks,
                     or_lost(ReadStacks(explanation, job, ReaderOfFiles(visitor))));
    return FlameGraph(stacks, explanation);
  }
  const auto file = std::ranges::find(report.attachments(), name, &v1::Attachment::name);
  if (file == report.attachments().end())
    return BadInput("job {} has no file {}.", job, Quote(name));
  return or_lost(ReaderOfFiles(visitor)(job, file->sha256()));
}

Body JobJson(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const int64_t job, JobNumber(visitor.request.subpath));
  archive::JobReader reader(visitor.sources.dataset, job, visitor.gave_up);
  ASSIGN_OR_RETURN(const v1::Report report, ReadReport(visitor, job, reader));
  return ToJson(report);
}

Body SweepView(const Visitor& visitor) {
  const std::vector<std::string> numbers = Split(visitor.Text("jobs"), ',');
  if (numbers.empty() || numbers.size() >= Sweep::kMostRefs)
    return absl::OutOfRangeError(
        fmt::format("name 1 to {} jobs, as in /sweep?jobs=17,18,19.", Sweep::kMostRefs - 1));
  std::vector<v1::Report> reports;
  for (const std::string& number : numbers) {
    ASSIGN_OR_RETURN(const int64_t job, JobNumber(number));
    archive::JobReader reader(visitor.sources.dataset, job, visitor.gave_up);
    ASSIGN_OR_RETURN(reports.emplace_back(), ReadReport(visitor, job, reader));
    if (!reports.back().spec().has_candidate() ||
        reports.back().spec().base().ref() != reports[0].spec().base().ref())
      return absl::OutOfRangeError("the jobs of a sweep must be comparisons with one base.");
  }
  return SweepPage(Sweep(std::move(reports)), Links::kServed);
}

Body SamplesJson(const Visitor& visitor) {
  return EventsJson(visitor, Tables::Events::kResults, "pairs",
                    [](const StoredEvent& stored) -> Json {
                      if (!stored.event.has_pair()) return nullptr;
                      const v1::Pair& pair = stored.event.pair();
                      return {{"attempt", stored.attempt},
                              {"case", pair.case_name()},
                              {"base_ms", SideJson(pair.base())},
                              {"candidate_ms", SideJson(pair.candidate())}};
                    });
}

Body LogJson(const Visitor& visitor) {
  return EventsJson(visitor, Tables::Events::kLog, "log",
                    [](const StoredEvent& stored) -> Json { return stored.event.log(); });
}

}  // namespace bench
