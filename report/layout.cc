#include "report/layout.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "analysis/rule.h"
#include "analysis/usage.h"
#include "base/text.h"
#include "proto/work.h"
#include "report/comparison_layout.h"
#include "report/memory_layout.h"
#include "report/phrases.h"
#include "report/why.h"

namespace bench {
namespace {

using v1::CaseReport;
using Cases = std::vector<const CaseReport*>;

std::string DescribeSide(const v1::Side& side) {
  constexpr size_t kDigits = 12;
  const std::string commit = side.commit().substr(0, side.commit().find(':') + 1 + kDigits);
  return Literal(side.ref()) + (commit.empty() ? "" : " at " + Literal(commit)) +
         (side.uncommitted_edits() ? ", with uncommitted edits" : "");
}

std::string DescribeRunner(const v1::Report& report) {
  const auto& facts = report.machine().facts();
  const auto& several = report.part_runners();
  std::string text = several.empty() ? Literal(report.runner())
                                     : Literal(Join({several.begin(), several.end()}, " + "));
  if (report.machine().cpus() > 0) text += ", " + Count(report.machine().cpus(), "CPU");
  for (const auto& [name, lead] : {std::pair{"cpu_model", " of "},
                                   {"pinned_cpus", ", pinned to "},
                                   {"governor", ", governor "},
                                   {"turbo", ", turbo "},
                                   {"smt", ", SMT "}}) {
    if (facts.contains(name)) text += lead + Literal(facts.at(name));
  }
  if (report.has_conditions()) {
    text += fmt::format(", {:.1f}% steal", 100 * report.conditions().steal_share());
  }
  return text;
}

// The latest checks. Those that failed are in the job's ending.
std::optional<Note> PassedChecks(const v1::Report& report) {
  if (report.checks().empty()) return std::nullopt;
  const v1::CheckList& latest = *report.checks().rbegin();
  std::vector<std::string> names;
  for (const v1::Check& check : latest.checks()) {
    if (check.passed()) names.push_back(Literal(check.name()));
  }
  if (names.empty()) return std::nullopt;
  return Note{fmt::format("Checks passed{}: {}",
                          latest.after_measuring() ? " before and after" : "", Join(names, ", "))};
}

void AddWork(const v1::Work& work, std::vector<Note>& notes) {
  const auto add = [&](const std::string& lead, const auto& values) {
    std::vector<std::string> shown;
    shown.reserve(values.size());
    for (const std::string& value : values)
      shown.push_back(Literal(Shorten(PrintableLine(value), 200)));
    if (!shown.empty()) notes.push_back({lead + Join(shown, ", ")});
  };
  std::vector<std::string> scripts;
  for (const v1::Work::Script& script : work.scripts()) scripts.push_back(PathWithLines(script));
  add("Script: ", scripts);
  add("Arguments: ", work.script_arguments());
  add("Table: ", work.tables());
  add("pytest: ", work.pytest());
  add("Cargo benchmark: ", work.cargo_benches());
  add("Features: ", work.cargo_features());
  add("With: ", work.requirements());
  if (!work.interpreter().empty()) add("Python: ", std::array{work.interpreter()});
  for (const auto& [whose, side] :
       {std::pair{"Base's ", &work.of_base()}, {"Candidate's ", &work.of_candidate()}}) {
    add(fmt::format("{}packages: ", whose), side->requirements());
    add(fmt::format("{}patches: ", whose), side->patches());
    if (!side->interpreter().empty())
      add(fmt::format("{}Python: ", whose), std::array{side->interpreter()});
  }
  add("Variables: ", ShownVariables(work.env()));
  add("Base's variables: ", ShownVariables(work.base_env()));
  add("Candidate's variables: ", ShownVariables(work.candidate_env()));
}

// As the builds and the running harnesses have it, and not as it was asked for.
Section WhatDiffers(const v1::Report& report) {
  constexpr size_t kMostDifferences = 12;
  Section section{.title = "What differs", .topic = Section::Topic::kAlert};
  const auto add = [&](const std::string& name, const std::string& base,
                       const std::string& candidate) {
    const auto shown = [](const std::string& value) {
      return value.empty() ? "none" : Literal(Shorten(PrintableLine(value), 60));
    };
    section.notes.push_back({fmt::format("{}: {} in the base, {} in the candidate", Literal(name),
                                         shown(base), shown(candidate))});
  };
  std::map<std::string, std::array<std::string, 2>> variables;
  for (const int side : {0, 1}) {
    for (const auto& [name, value] : VariablesOfSide(report.spec().work(), side == 1))
      variables[name].at(side) = value;
  }
  for (const auto& [name, values] : variables) {
    if (values[0] != values[1]) add(name, values[0], values[1]);
  }
  if (!ComparesDependencies(report.spec()) || report.builds_size() < 2) return section;
  for (const v1::DependencyDifference& change : report.dependency_differences())
    add(change.name(), change.base(), change.candidate());
  if (const size_t all = section.notes.size(); all > kMostDifferences) {
    section.notes.resize(kMostDifferences);
    section.notes.push_back(
        {fmt::format("And {} more, which the JSON lists.", all - kMostDifferences)});
  }
  if (section.notes.empty())
    section.notes.push_back({"The sides have the same versions of all their dependencies."});
  return section;
}

Section Provenance(const v1::Report& report) {
  const v1::JobSpec& spec = report.spec();
  Section section{
      .title = "What was measured", .folded = true, .topic = Section::Topic::kProvenance};
  if (!spec.base().ref().empty()) section.notes.push_back({"Base: " + DescribeSide(spec.base())});
  if (spec.kind() != v1::CALIBRATE && spec.has_candidate()) {
    section.notes.push_back({"Candidate: " + DescribeSide(spec.candidate())});
  }
  AddWork(spec.work(), section.notes);
  if (report.has_machine()) section.notes.push_back({"Runner: " + DescribeRunner(report)});
  if (const std::optional<Note> checks = PassedChecks(report)) section.notes.push_back(*checks);
  std::vector<std::string> parts;
  if (report.job() != 0) {
    parts = {fmt::format("Job {} of {}", report.job(), Literal(spec.project()))};
    if (!spec.settings().scale().empty())
      parts.push_back("scale " + Literal(spec.settings().scale()));
  }
  if (spec.work().python()) parts.emplace_back("Python builds");
  if (!spec.settings().storage_backend().empty())
    parts.push_back("on " + Literal(DescribeBackend(spec.settings())));
  if (spec.has_explaining()) {
    parts.push_back(fmt::format("an explanation of job {}", spec.explaining().job()));
  } else if (report.paired()) {
    parts.push_back(fmt::format("{}hreshold {:.3g}%, margin {:.3g}%, at most {} pairs",
                                parts.empty() ? "T" : "t", 100 * spec.settings().noise_threshold(),
                                100 * MarginOf(spec.settings()), spec.settings().max_pairs()));
  }
  if (spec.has_continuing())
    parts.push_back(fmt::format("with the pairs of job {}", spec.continuing().job()));
  if (report.state() == v1::CANCELLED) parts.emplace_back("cancelled");
  section.notes.push_back({Join(parts, ", ")});
  for (const std::string& name : report.excluded_cases())
    section.notes.push_back({"Excluded from history: " + Literal(name)});
  for (const v1::Attachment& file : report.attachments()) {
    if (file.bytes() > 0) section.notes.push_back({"Attached: " + Literal(file.name())});
  }
  return section;
}

Section NotMeasured(const Cases& cases) {
  Section section{.title = "Not measured"};
  for (const CaseReport* judged : cases) {
    if (judged->has_time() || judged->status() == CaseReport::PENDING ||
        judged->status() == CaseReport::MEASURED)
      continue;
    section.notes.push_back(
        NoteFrom(fmt::format("{}: {}. ", Literal(judged->name()), Word(judged->status())),
                 judged->message()));
  }
  return section;
}

Section NotCompared(const Cases& cases, bool all_cases) {
  Section section{.title = "Not compared"};
  for (const CaseReport* judged : cases) {
    const bool has_one_side = judged->status() == CaseReport::NEW ||
                              (all_cases && judged->status() == CaseReport::UNSUPPORTED);
    if (!has_one_side && (judged->status() != CaseReport::INCOMPARABLE || !judged->has_time()))
      continue;
    std::string text = fmt::format("{}: {}. {}", Literal(judged->name()), Word(judged->status()),
                                   MarkQuoted(judged->message()));
    for (const Measure& measure : MeasuresIn(*judged)) {
      const v1::Estimate estimate = measure.Of(*judged);
      text += fmt::format(" {}: {}{}.", measure.words.title,
                          estimate.has_base() ? Amount(estimate.base(), measure) + ", then " : "",
                          Amount(estimate.candidate(), measure));
    }
    section.notes.push_back({text});
  }
  return section;
}

Section Failures(const Cases& cases) {
  Section section{.title = "Failed tries"};
  for (const CaseReport* judged : cases) {
    const v1::Failures& failures = judged->failures();
    if (!judged->has_failures()) continue;
    const std::string counts = fmt::format(
        "{}: in {} tries, the base failed {} and the candidate {}.", Literal(judged->name()),
        failures.tries(), Count(failures.base(), "time"), Count(failures.candidate(), "time"));
    const bool of_candidate = failures.candidate() > 0;
    if (judged->status() == CaseReport::FAILED) {
      section.notes.push_back({counts});
    } else {
      section.notes.push_back(
          NoteFrom(counts + (of_candidate ? " The candidate last " : " The base last "),
                   of_candidate ? failures.last_of_candidate() : failures.last_of_base()));
    }
  }
  return section;
}

Section RareSlowSteps(const Cases& cases) {
  Section section{.title = "Rare slow steps"};
  for (const CaseReport* judged : cases) {
    if (!judged->time().of_total() || judged->time().verdict() == v1::CLEARED) continue;
    section.notes.push_back(
        {fmt::format("{}: a few of the {}'s steps took far longer than the rest. Its times "
                     "are means over all steps, not medians.",
                     Literal(judged->name()), judged->time().ratio() > 1 ? "candidate" : "base")});
  }
  return section;
}

Section Metrics(const Cases& cases, bool changed) {
  Section section{.title = changed ? "Counters that changed in every pair" : "Other metrics",
                  .folded = !changed};
  for (const CaseReport* judged : cases) {
    std::vector<std::string> parts;
    for (const v1::Metric& metric : judged->metrics()) {
      const bool is_judged = metric.verdict() == v1::WORSE || metric.verdict() == v1::BETTER;
      // Under a regression, "Why" has those that moved.
      const bool is_told = IsUsageCounter(metric) && HasVerdict(*judged, v1::WORSE);
      if (((IsNotablyChanged(metric) && !is_told) || is_judged) != changed) continue;
      std::string part =
          Literal(metric.name()) + " " + (metric.has_base() ? Number(metric.base()) : "-");
      if (judged->status() == CaseReport::COMPARED) {
        part += " to " + (metric.has_candidate() ? Number(metric.candidate()) : "-");
      }
      const double difference = metric.candidate() - metric.base();
      if (changed)
        part += fmt::format(" ({}{}{})", difference > 0 ? "+" : "", Number(difference),
                            is_judged ? ", " + Word(metric.verdict()) : "");
      parts.push_back(std::move(part));
    }
    if (!parts.empty())
      section.notes.push_back({Literal(judged->name()) + ": " + Join(parts, ", ")});
  }
  return section;
}

Section Noise(const Cases& cases) {
  Section section{
      .paragraph =
          "Noise is one pair's standard deviation. Next to it is the smallest change that "
          "a comparison finds 9 times in 10, if it is beyond the threshold.",
      .table = {{"Case"}, "l"}};
  for (const Measure& measure : ListedMeasures()) {
    std::string title = measure.name;
    title[0] = absl::ascii_toupper(title[0]);
    section.table.header.insert(section.table.header.end(), {title, "Noise", "Smallest"});
    section.table.alignment += "rrr";
  }
  for (const CaseReport* judged : cases) {
    if (!judged->has_time()) continue;
    auto& row = section.table.rows.emplace_back(1, Literal(judged->name()));
    for (const Measure& measure : ListedMeasures()) {
      const v1::Estimate estimate = measure.Of(*judged);
      row.push_back(Amount(estimate.base(), measure));
      row.push_back(estimate.has_noise() ? Percent(estimate.noise()) : "-");
      row.push_back(estimate.has_smallest_change() ? Percent(estimate.smallest_change()) : "-");
    }
  }
  return section;
}

Section OneSide(const Cases& cases) {
  Section section{.table = {{"Case"}, "l"}};
  // A listed metric gets a verdict only in a comparison, and is otherwise among the metrics.
  std::vector<Measure> measures;
  for (const Measure& measure : ListedMeasures()) {
    if (!measure.metric.empty()) continue;
    measures.push_back(measure);
    section.table.header.push_back(measure.kind == Measure::Kind::kTiming ? "Median " + measure.name
                                                                          : measure.words.title);
    section.table.alignment += 'r';
  }
  for (const CaseReport* judged : cases) {
    if (!judged->has_time()) continue;
    auto& row = section.table.rows.emplace_back(1, Literal(judged->name()));
    for (const Measure& measure : measures)
      row.push_back(measure.IsIn(*judged) ? Amount(measure.Of(*judged).base(), measure) : "-");
  }
  return section;
}

Section Warnings(const v1::Report& report) {
  Section section{.title = "Warnings", .topic = Section::Topic::kAlert};
  for (const std::string& warning : report.warnings())
    section.notes.push_back({MarkQuoted(warning)});
  return section;
}

// Keeps a section with a note for each case from filling the screen.
Section Brief(Section section, bool all_cases) {
  constexpr size_t kMostNotes = 3;
  if (all_cases || section.notes.size() <= kMostNotes + 1) return section;
  const size_t more = section.notes.size() - kMostNotes;
  section.notes.resize(kMostNotes);
  section.notes.push_back({DescribeMoreCases(more)});
  return section;
}

std::vector<Section> SectionsOfComparison(const v1::Report& report, const Cases& cases,
                                          bool all_cases) {
  std::vector<Section> sections = ComparisonSections(report, cases, all_cases);
  for (Section section :
       {Failures(cases), RareSlowSteps(cases), Metrics(cases, true), NotCompared(cases, all_cases)})
    sections.push_back(Brief(std::move(section), all_cases));
  return sections;
}

std::vector<Section> SectionsOfKind(const v1::Report& report, const Cases& cases, bool all_cases) {
  std::vector<Section> sections = {NotMeasured(cases), Failures(cases)};
  switch (report.spec().kind()) {
    case v1::COMPARE:
      return SectionsOfComparison(report, cases, all_cases);
    case v1::EXPLAIN:
      for (const v1::Explanation& explanation : report.explanations())
        sections.push_back(ExplanationSection(report, explanation));
      break;
    case v1::MEMORY:
      for (const CaseReport* judged : cases)
        sections.push_back(MemorySection(*judged, report.spec().settings()));
      break;
    case v1::CALIBRATE:
      sections.push_back(Noise(cases));
      break;
    default:
      sections.push_back(OneSide(cases));
  }
  return sections;
}

}  // namespace

std::string DescribeOmitted(size_t omitted) {
  return fmt::format(
      "Omitted for length: the {} that matter least. The text and JSON reports have all.",
      Count(omitted, "case"));
}

Document LayOut(const v1::Report& report, const RenderOptions& options, size_t most_cases) {
  Cases cases = WorstFirst(report);
  const size_t omitted = cases.size() - most_cases;
  cases.resize(most_cases);

  Document document{.headline = Headline(report)};
  const auto add = [&](Section section) {
    // A table's paragraph only introduces it.
    const bool is_bare_text = section.table.header.empty() && !section.paragraph.empty();
    if (section.table.rows.empty() && section.notes.empty() && !is_bare_text) return;
    document.sections.push_back(std::move(section));
  };
  if (report.state() == v1::FAILED)
    add({.title = "Why",
         .notes = {{"The job ended with:", report.ending().message()}},
         .topic = Section::Topic::kAlert});
  add(WhatDiffers(report));
  for (Section& section : SectionsOfKind(report, cases, options.all_cases)) add(std::move(section));
  if (options.include_metrics) add(Metrics(cases, false));
  add(Warnings(report));
  add(Provenance(report));
  if (omitted > 0) document.sections.push_back({.paragraph = DescribeOmitted(omitted)});
  return document;
}

}  // namespace bench
