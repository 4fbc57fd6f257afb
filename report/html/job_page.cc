#include "report/html/job_page.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "proto/job_state.h"
#include "report/html/flame_graph.h"
#include "report/layout.h"
#include "report/phrases.h"
#include "report/why.h"

namespace bench {
namespace {

using nlohmann::json;
using Cases = std::vector<const v1::CaseReport*>;

constexpr size_t kMostCases = 1000;
constexpr size_t kMostCasesWithSamples = 200;
constexpr size_t kMostDotsInStrip = 200;
constexpr size_t kMostProfiles = 8;
// Beyond it, a line runs to the edge, so that one wild case does not flatten the others.
constexpr double kWidestRatio = 8;

json IntervalPlot(const v1::Report& report, const Cases& cases, const Measure& measure,
                  Links links) {
  const double band = std::log1p(report.spec().settings().noise_threshold());
  double least = -std::max(2 * band, 0.02);
  double most = -least;
  for (const v1::CaseReport* judged : cases) {
    const v1::Estimate estimate = measure.Of(*judged);
    if (!estimate.has_ratio()) continue;
    least =
        std::min(least, std::log(std::max(estimate.has_low() ? estimate.low() : estimate.ratio(),
                                          1 / kWidestRatio)));
    most = std::max(
        most,
        std::log(std::min(estimate.has_high() ? estimate.high() : estimate.ratio(), kWidestRatio)));
  }
  const auto share = [&](double log_ratio) { return (log_ratio - least) / (most - least); };
  const auto place = [&](double ratio) { return Across(share(std::log(ratio))); };

  json ticks = json::array({{{"x", place(1)}, {"label", "0"}}});
  for (const double end : {least, most}) {
    const bool has_room = std::abs(share(end) - share(0)) > 0.25;
    if (has_room) ticks.push_back({{"x", Across(share(end))}, {"label", Change(std::exp(end))}});
  }
  json rows = json::array();
  for (const v1::CaseReport* judged : cases) {
    const v1::Estimate estimate = measure.Of(*judged);
    if (!estimate.has_ratio()) continue;
    const double low = estimate.has_low() ? estimate.low() : estimate.ratio();
    const double high = estimate.has_high() ? estimate.high() : estimate.ratio();
    rows.push_back({{"case", judged->name()},
                    {"history", links == Links::kServed ? HistoryAddress(judged->name()) : ""},
                    {"verdict", Word(estimate.verdict())},
                    {"mark", Mark(Word(estimate.verdict()))},
                    {"is_open", estimate.verdict() == v1::INCONCLUSIVE},
                    {"change", Change(estimate.ratio())},
                    {"x", place(estimate.ratio())},
                    {"low", place(low)},
                    {"high", place(high)},
                    {"description",
                     fmt::format("{} to {}; between {} and {}", Amount(estimate.base(), measure),
                                 Amount(CandidateToShow(report, estimate), measure), Change(low),
                                 Change(high))}});
  }
  return {{"name", measure.words.title},
          {"ticks", ticks},
          {"rows", rows},
          {"zero", place(1)},
          {"band_x", Across(share(-band))},
          {"band_width", Across(share(band) - share(-band))}};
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

json Profiles(const JobFacts& facts) {
  json profiles = json::array();
  for (const v1::Explanation& explanation : facts.report.explanations()) {
    if (!explanation.problem().empty() || profiles.size() == kMostProfiles) continue;
    const auto stacks = ReadStacks(explanation, facts.report.job(), facts.read_artifact);
    profiles.push_back(
        {{"details", SectionValues({ProfileSection(facts.report.spec(), explanation)})},
         {"graph", stacks.ok()
                       ? FlameValues(*stacks, explanation, static_cast<int>(profiles.size()))
                       : json()},
         {"no_graph", Message(stacks.status())}});
  }
  return profiles;
}

std::vector<Section> Environment(const v1::Report& report, Section provenance) {
  provenance.title = "Environment";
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
  const v1::Report& report = facts.report;
  const v1::JobSpec& spec = report.spec();
  Cases cases = WorstFirst(report);
  cases.resize(std::min(cases.size(), kMostCases));
  Document document = LayOut(report, /*include_metrics=*/true, cases.size());
  // A profile stands beside its graph.
  std::erase_if(document.sections, [](const Section& section) {
    return section.title.starts_with("Profile of") && !section.paragraph.empty();
  });

  json plots = json::array();
  for (const Measure& measure : ListedMeasures()) {
    json plot = IntervalPlot(report, cases, measure, links);
    if (!plot["rows"].empty()) plots.push_back(std::move(plot));
  }
  // What went wrong comes before the plots. The tables that they stand for are folded.
  const auto first_table =
      std::find_if(document.sections.begin() + 1, document.sections.end(),
                   [](const Section& section) { return !section.table.rows.empty(); });
  std::vector<Section> after(first_table, document.sections.end());
  for (Section& section : after) {
    if (plots.empty() || section.title.empty() || section.title.starts_with("Counters") ||
        section.title.starts_with("Rare") || section.title == "Why")
      continue;
    if (!section.folded && !section.table.rows.empty()) section.title += ", as a table";
    section.folded = true;
  }

  const json strips = SampleStrips(cases, facts.pairs);
  const bool is_served = links == Links::kServed;
  const std::string title = report.job() == 0 ? "Report" : fmt::format("Job {}", report.job());
  std::string subtitle = title + ": " + ShortRef(spec.base().ref());
  if (spec.has_candidate()) subtitle += " → " + ShortRef(spec.candidate().ref());
  return FillPage(
      "job.html", title,
      {{"is_live", is_served && IsOpen(report.state())},
       {"headline", document.headline},
       {"subtitle", report.job() == 0 ? "" : subtitle},
       {"before", SectionValues({document.sections.begin() + 1, first_table})},
       {"plots", plots},
       {"after", SectionValues(after)},
       {"profiles", Profiles(facts)},
       {"has_samples", !strips.empty()},
       {"samples", strips},
       {"omitted", strips.size() < kMostCasesWithSamples ? "" : "Only the cases that matter most."},
       {"environment", SectionValues(Environment(report, document.sections[0]))},
       {"log", facts.log},
       {"whole_log", is_served ? fmt::format("/api/log?job={}", report.job()) : ""}},
      links);
}

}  // namespace bench
