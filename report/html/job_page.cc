#include "report/html/job_page.h"

#include <absl/time/clock.h>
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <span>

#include "base/text.h"
#include "proto/job_kind.h"
#include "proto/job_state.h"
#include "report/archive_report.h"
#include "report/html/findings.h"
#include "report/job_commands.h"
#include "report/layout.h"
#include "report/phrases.h"
#include "report/queue_report.h"

namespace bench {
namespace {

using nlohmann::json;
using Cases = std::vector<const v1::CaseReport*>;

constexpr size_t kMostCases = 1000;
constexpr size_t kMostCasesWithSamples = 200;
constexpr size_t kMostDotsInStrip = 200;
constexpr absl::Duration kLongestWaitForExplanations = absl::Minutes(1);

std::optional<absl::Time> TimeOf(const std::string& text) {
  absl::Time time;
  return absl::ParseTime(absl::RFC3339_full, text, &time, nullptr) ? std::optional(time)
                                                                   : std::nullopt;
}

std::string RoughDuration(absl::Duration duration) {
  return absl::FormatDuration(absl::Ceil(duration, absl::Seconds(1)));
}

// Who asked for it and when, and how long it took.
std::string Timeline(const JobFacts& facts) {
  const v1::JobStatus& status = facts.status;
  const auto submitted = TimeOf(facts.report.submitted_at());
  if (!submitted) return "";
  std::string text = "Submitted " + Minute(absl::ToUnixMicros(*submitted));
  if (!status.owner().empty()) text += " by " + status.owner();
  const auto started = TimeOf(status.started_at());
  const auto ended = TimeOf(status.ended_at());
  if (ended && facts.report.state() == v1::CANCELLED)
    text += ", and cancelled " + Minute(absl::ToUnixMicros(*ended));
  if (started && ended) {
    text += ". It ran for " + RoughDuration(std::max(*ended - *started, absl::Seconds(1)));
  } else if (facts.report.has_conditions()) {
    text +=
        ". It measured for " + RoughDuration(absl::Seconds(facts.report.conditions().seconds()));
  }
  return text + ".";
}

// What `benchctl watch` shows.
json ProgressValues(const v1::JobStatus& status) {
  const v1::Progress& progress = status.progress();
  if (status.state() == v1::QUEUED) {
    const std::string place =
        status.has_place() ? fmt::format("It is in place {}. ", status.place()) : "";
    return {{"text", place + (status.obstacle().empty()
                                  ? "Expected start: " + ExpectedStart(status) + "."
                                  : "It can't start, because " + status.obstacle() + ".")},
            {"cases", false}};
  }
  std::string text =
      status.runners() > 1 ? "On " + Count(status.runners(), "runner") : "On " + status.runner();
  if (progress.has_seconds_left())
    text += ", with about " + RoughDuration(absl::Seconds(progress.seconds_left())) +
            " left of this phase";
  if (!progress.detail().empty()) text += ": " + progress.detail();
  return {{"text", text},
          {"cases", progress.cases() > 0 ? json(progress.cases()) : json()},
          {"done", progress.cases_done()}};
}

json NextStep(const v1::Report& report) {
  const v1::JobSpec& spec = report.spec();
  const bool has_pairs = std::ranges::any_of(report.cases(), &v1::CaseReport::pairs);
  const bool has_stopped = report.state() == v1::SUCCEEDED || report.state() == v1::CANCELLED;
  if (spec.kind() == v1::COMPARE && report.job() != 0 && report.sent_by().empty() && has_stopped &&
      has_pairs && std::ranges::any_of(report.cases(), CanGoOn)) {
    return {{"advice", "To measure the open cases further, run:"},
            {"command", CommandToContinue(report)}};
  }
  if ((report.state() != v1::FAILED && report.state() != v1::CANCELLED) ||
      !KindOf(spec).compares_two_refs || !spec.has_candidate() || !spec.has_settings())
    return false;
  const bool is_code = report.ending().cause() == v1::Ending::BROKEN_CODE;
  return {{"advice", is_code ? "The log shows what broke. To see it again on your own machine, run:"
                             : "To run it again:"},
          {"command", CommandToRepeat(spec)}};
}

json SampleStrips(const Cases& cases, const std::vector<v1::Pair>& pairs) {
  std::map<std::string, std::array<std::vector<double>, 2>> times;
  for (const v1::Pair& pair : pairs) {
    for (const v1::Sample& sample : pair.base().samples())
      times[pair.case_name()][0].push_back(sample.elapsed_ms());
    for (const v1::Sample& sample : pair.candidate().samples())
      times[pair.case_name()][1].push_back(sample.elapsed_ms());
  }
  json strips = json::array();
  for (const v1::CaseReport* judged : cases) {
    const auto& [base, candidate] = times[judged->name()];
    if (base.empty() || strips.size() == kMostCasesWithSamples) continue;
    std::vector<double> all = base;
    all.insert(all.end(), candidate.begin(), candidate.end());
    const double least = std::ranges::min(all);
    const double most = std::ranges::max(all);
    const auto dots = [&](const std::vector<double>& side) {
      json places = json::array();
      for (size_t i = 0; i < side.size(); i += 1 + side.size() / kMostDotsInStrip)
        places.push_back(
            Across(most > least ? std::log(side[i] / least) / std::log(most / least) : 0.5));
      return places;
    };
    const std::string range = Amount(least, TimeMeasure()) + " to " + Amount(most, TimeMeasure());
    strips.push_back({{"case", judged->name()},
                      {"base", dots(base)},
                      {"candidate", dots(candidate)},
                      {"range", range},
                      {"description", Count(all.size(), "sample") + ", from " + range}});
  }
  return strips;
}

// A client asks for the explanations only once it has the report.
bool MayGetExplanations(const JobFacts& facts) {
  const v1::Report& report = facts.report;
  const auto ended = TimeOf(facts.status.ended_at());
  return std::ranges::any_of(report.explanations(), &v1::Explanation::is_under_way) ||
         (ended && absl::Now() - *ended < kLongestWaitForExplanations &&
          std::ranges::any_of(report.cases(), &v1::CaseReport::regression));
}

json AttachmentValues(const v1::Report& report) {
  json files = json::array();
  for (const v1::Attachment& file : report.attachments()) {
    files.push_back({{"name", file.name()},
                     {"address", FileAddress(report.job(), file.name())},
                     {"size", file.bytes() > 0 ? Size(file.bytes()) : ""}});
  }
  return files;
}

std::vector<Section> Environment(const v1::Report& report, Section provenance) {
  provenance.title = "Environment";
  provenance.folded = false;
  Section facts{
      .title = "The runner's facts and checks", .table = {{"Fact", "Value"}, "ll"}, .folded = true};
  for (const auto& [name, value] :
       std::map(report.machine().facts().begin(), report.machine().facts().end()))
    facts.table.rows.push_back({name, value});
  for (const v1::CheckList& list : report.checks()) {
    for (const v1::Check& check : list.checks()) {
      facts.notes.push_back(
          {fmt::format("{} {}, {}: {}", check.passed() ? "✓" : "✕", check.name(),
                       list.after_measuring() ? "after" : "before", check.detail())});
    }
  }
  if (facts.table.rows.empty() && facts.notes.empty()) return {provenance};
  return {provenance, facts};
}

}  // namespace

std::string JobPage(const JobFacts& facts, Links links) {
  using enum Section::Topic;
  const v1::Report& report = facts.report;
  const v1::JobSpec& spec = report.spec();
  Cases cases = WorstFirst(report);
  cases.resize(std::min(cases.size(), kMostCases));
  const Document document =
      LayOut(report, {.include_metrics = true, .all_cases = true}, cases.size());
  const bool has_table =
      KindOf(spec).compares_two_refs && std::ranges::any_of(cases, [&](auto* judged) {
        return judged->status() != v1::CaseReport::PENDING || report.state() == v1::SUCCEEDED;
      });
  std::vector<Section> alerts;
  std::vector<Section> details;
  for (Section section : document.sections) {
    // These stand in the table, under the regressions, and beside the flame graphs.
    if (section.topic == kEstimates || section.topic == kProvenance || section.topic == kCauses ||
        (section.topic == kExplanation && !section.paragraph.empty()))
      continue;
    (section.topic == kAlert ? alerts : details).push_back(std::move(section));
  }

  const json strips = SampleStrips(cases, facts.pairs);
  const bool is_served = links == Links::kServed;
  const bool is_live = is_served && IsOpen(report.state());
  const std::string title = report.job() == 0 ? "Report" : fmt::format("Job {}", report.job());
  json sides = json::array();
  for (const v1::Side* side : {&spec.base(), &spec.candidate()}) {
    if (side->ref().empty() || report.job() == 0) continue;
    const bool has_own_name = side->ref() != side->commit();
    const bool is_commit = side->version().empty() && !side->commit().empty();
    sides.push_back(
        {{"lead", sides.empty() ? fmt::format("{} of {}: ", title, spec.project()) : " → "},
         {"ref", has_own_name ? ShortRef(side->ref()) : ""},
         {"commit", is_commit ? CommitValues(facts.repository, side->commit()) : json()}});
  }
  const int64_t bisection = facts.status.bisection();
  return FillPage(
      "job.html", title,
      {{"is_live", is_live},
       {"may_change", is_live || (is_served && MayGetExplanations(facts))},
       {"project", spec.project()},
       {"sweep",
        facts.sweep.empty() ? "" : fmt::format("/sweep?jobs={}", fmt::join(facts.sweep, ","))},
       {"explained", is_served && spec.has_explaining() ? json(spec.explaining().job()) : json()},
       {"headline", document.headline},
       {"outcome", HasOutcome(report) && !IsOpen(report.state()) ? Word(OutcomeOf(report)) : ""},
       {"continues", spec.has_continuing()
                         ? json{{"job", spec.continuing().job()}, {"is_served", is_served}}
                         : json()},
       {"sides", sides},
       {"timeline", Timeline(facts)},
       {"note", facts.note},
       {"bisection", bisection == 0 ? json() : json(bisection)},
       {"cancellation", report.state() == v1::CANCELLED ? report.ending().message() : ""},
       {"progress", is_live ? ProgressValues(facts.status) : json()},
       {"findings", has_table ? FindingValues(facts, links) : json::array()},
       {"alerts", SectionValues(alerts)},
       {"next_step", NextStep(report)},
       {"table", has_table ? CaseTableValues(report, facts.filter, links) : json()},
       {"details", SectionValues(details)},
       {"explanations", ExplanationValues(facts, links)},
       {"has_attachments", is_served && !report.attachments().empty()},
       {"attachments", AttachmentValues(report)},
       {"has_samples", !strips.empty()},
       {"samples", strips},
       {"omitted", strips.size() < kMostCasesWithSamples ? "" : "Only the cases that matter most."},
       {"environment",
        SectionValues(Environment(
            report, *std::ranges::find(document.sections, kProvenance, &Section::topic)))},
       {"log", facts.log},
       {"whole_log", is_served ? fmt::format("/jobs/{}/log", report.job()) : ""}},
      links);
}

}  // namespace bench
