#include "report/html/findings.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/text.h"
#include "report/html/flame_graph.h"
#include "report/job_commands.h"
#include "report/phrases.h"
#include "report/why.h"

namespace bench {
namespace {

using nlohmann::json;

constexpr size_t kMostFindings = 1000;
constexpr size_t kMostFlameGraphs = 8;
// More would push the other regressions off the screen, so theirs are folded.
constexpr size_t kOpenExplanations = 3;

// A case's name may have any characters.
std::string AnchorOf(const std::string& kind, const std::string& case_name) {
  return kind + "-" + Sha256(case_name).substr(0, 8);
}

// "time +22%..+39%", for each measure that is worse.
std::string Intervals(const v1::CaseReport& judged) {
  std::vector<std::string> parts;
  for (const Measure& measure : MeasuresIn(judged)) {
    const v1::Estimate estimate = measure.Of(judged);
    if (estimate.verdict() != v1::WORSE || !estimate.has_low()) continue;
    parts.push_back(fmt::format("{} {}", IsCost(measure) ? measure.metric : measure.name,
                                IntervalOfChange(estimate.low(), estimate.high())));
  }
  return Join(parts, ", ");
}

json Causes(const v1::Report& report, const v1::CaseReport& judged) {
  Section why = WhySection(report, {&judged});
  if (!judged.message().empty()) why.notes.push_back(NoteFrom("", judged.message()));
  json notes = json::array();
  for (const Note& note : why.notes) {
    const std::string lead = Literal(judged.name()) + ": ";
    notes.push_back(
        {{"text", note.text.starts_with(lead) ? note.text.substr(lead.size()) : note.text},
         {"output", Trim(note.output)}});
  }
  return notes;
}

// Links to what is known, and commands for what is not.
json WaysOn(const JobFacts& facts, const v1::CaseReport& judged, Links links) {
  const v1::Report& report = facts.report;
  const std::string& name = judged.name();
  json ways = {{"links", json::array()}, {"commands", json::array()}};
  const auto link = [&](const std::string& text, const std::string& address) {
    if (!address.empty()) ways["links"].push_back({{"text", text}, {"address", address}});
  };
  const auto offer = [&](const char* advice, const std::string& command) {
    if (!command.empty() && report.state() == v1::SUCCEEDED)
      ways["commands"].push_back({{"advice", advice}, {"command", command}});
  };
  bool is_explained = false;
  for (const v1::Explanation& explanation : report.explanations()) {
    if (explanation.case_name() != name) continue;
    is_explained |= explanation.problem().empty() || explanation.is_under_way();
    if (explanation.problem().empty())
      link("Flame graph of " + explanation.measure(), "#" + AnchorOf(explanation.measure(), name));
  }
  const bool can_be_sampled =
      !report.spec().base().recipe().harness().empty() &&
      (judged.time().verdict() == v1::WORSE || judged.memory().verdict() == v1::WORSE);
  if (can_be_sampled && !is_explained)
    offer("It has no flame graph yet. To make one, run:", CommandToExplain(report, name));
  link("History", HistoryAddress(report, name, links));
  if (const auto bisection = facts.bisections.find(name); bisection != facts.bisections.end()) {
    link(fmt::format("Bisection {}", bisection->second),
         fmt::format("/bisections/{}", bisection->second));
  } else {
    offer("To find where it began, run:", CommandToBisect(report.spec(), name));
  }
  ways["has_commands"] = !ways["commands"].empty();
  return ways;
}

}  // namespace

json FindingValues(const JobFacts& facts, Links links) {
  const v1::Report& report = facts.report;
  json findings = json::array();
  const size_t regressions = std::ranges::count_if(report.cases(), &v1::CaseReport::regression);
  for (const v1::CaseReport* judged : WorstFirst(report)) {
    if (!judged->regression() || findings.size() == kMostFindings) continue;
    const json notes = Causes(report, *judged);
    findings.emplace_back(WaysOn(facts, *judged, links))
        .update({{"case", judged->name()},
                 {"anchor", AnchorOf("finding", judged->name())},
                 {"what", DescribeRegression(*judged)},
                 {"intervals", Intervals(*judged)},
                 {"has_notes", !notes.empty()},
                 {"is_folded", regressions > kOpenExplanations},
                 {"notes", notes}});
  }
  return findings;
}

json ExplanationValues(const JobFacts& facts, Links links) {
  const v1::Report& report = facts.report;
  json explanations = json::array();
  for (const v1::Explanation& explanation : report.explanations()) {
    if (!explanation.problem().empty()) continue;
    const std::string& name = explanation.case_name();
    const auto judged = std::ranges::find(report.cases(), name, &v1::CaseReport::name);
    const bool has_finding = judged != report.cases().end() && judged->regression();
    const auto stacks =
        explanations.size() < kMostFlameGraphs
            ? ReadStacks(explanation, report.job(), facts.read_artifact)
            : absl::NotFoundError(fmt::format("a page has room for {}.", kMostFlameGraphs));
    explanations.push_back(
        {{"anchor", AnchorOf(explanation.measure(), name)},
         {"finding", has_finding ? AnchorOf("finding", name) : ""},
         {"functions", SectionValues({ExplanationSection(report, explanation)})},
         {"graph", stacks.ok()
                       ? FlameValues(*stacks, explanation, static_cast<int>(explanations.size()))
                       : json()},
         {"file", links == Links::kServed && !explanation.stacks().empty()
                      ? FileAddress(report.job(), NameOfFlameFile(explanation))
                      : ""},
         {"no_graph", Message(stacks.status())}});
  }
  return explanations;
}

}  // namespace bench
