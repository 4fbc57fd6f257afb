#include "report/comparison_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/failure_tally.h"
#include "analysis/outcome.h"
#include "analysis/rule.h"
#include "base/text.h"
#include "report/phrases.h"
#include "report/why.h"

namespace bench {
namespace {

using v1::CaseReport;
using CaseList = std::vector<const CaseReport*>;

constexpr size_t kMostRows = 8;
constexpr size_t kMostExplained = 3;

template <typename Predicate>
CaseList Those(const CaseList& cases, Predicate predicate) {
  CaseList those;
  std::ranges::copy_if(cases, std::back_inserter(those),
                       [&](const CaseReport* judged) { return predicate(*judged); });
  return those;
}

// Those with that verdict, the one that moved most first. Time comes before a counter, however far.
std::vector<Measure> MeasuresWith(v1::Verdict verdict, const CaseReport& judged) {
  std::vector<Measure> measures = MeasuresIn(judged);
  std::erase_if(measures, [&](const Measure& one) { return one.Of(judged).verdict() != verdict; });
  std::ranges::stable_sort(measures, {}, [&](const Measure& one) {
    const v1::Estimate estimate = one.Of(judged);
    // An open case shows a measure that looks far worse, or else the one that needs most pairs.
    if (verdict == v1::INCONCLUSIVE) {
      const double pairs = estimate.has_pairs_to_settle() ? estimate.pairs_to_settle() : kMostPairs;
      return std::pair(!estimate.looks_worse(), -pairs);
    }
    return std::pair(IsCost(one), estimate.has_ratio() ? -std::abs(std::log(estimate.ratio())) : 0);
  });
  return measures;
}

std::string ShortName(const Measure& measure) {
  return IsCost(measure) ? Literal(measure.metric) : measure.name;
}

// "memory +76%, files_scanned +100%".
std::string OtherChanges(const CaseReport& judged, const Measure& shown) {
  constexpr size_t kMost = 2;
  std::vector<std::string> parts;
  for (const v1::Verdict verdict : {v1::WORSE, v1::BETTER}) {
    for (const Measure& measure : MeasuresWith(verdict, judged)) {
      const v1::Estimate estimate = measure.Of(judged);
      if (measure.name == shown.name || !estimate.has_ratio() || parts.size() == kMost) continue;
      // No ratio describes a change from or to nothing.
      const bool has_zero = estimate.base() == 0 || estimate.candidate() == 0;
      parts.push_back(has_zero ? fmt::format("{} {} to {}", ShortName(measure),
                                             Number(estimate.base()), Number(estimate.candidate()))
                               : ShortName(measure) + " " + Change(estimate.ratio()));
    }
  }
  return Join(parts, ", ");
}

// Of the case's measures with that verdict, it shows the first.
std::vector<std::string> RowOf(const v1::Report& report, const CaseReport& judged,
                               v1::Verdict verdict) {
  std::vector<std::string> row = {Literal(judged.name()), "", "", "", "", "", "", ""};
  if (judged.pairs() > 0) row[6] = std::to_string(judged.pairs());
  if (judged.status() != CaseReport::COMPARED) {
    if (judged.regression()) row[4] = Word(judged.status());
  } else {
    const std::vector<Measure> measures = MeasuresWith(verdict, judged);
    const Measure& measure = measures.empty() ? TimeMeasure() : measures[0];
    const v1::Estimate estimate = measure.Of(judged);
    row[1] = ShortName(measure);
    row[2] = Amount(estimate.base(), measure);
    row[3] = Amount(CandidateToShow(report, estimate), measure);
    if (estimate.has_ratio()) row[4] = Change(estimate.ratio());
    if (estimate.has_low()) row[5] = IntervalOfChange(estimate.low(), estimate.high());
    row[7] = OtherChanges(judged, measure);
  }
  if (IsOpen(judged)) row[7] = WhyOpen(report, judged);
  return row;
}

void DropColumn(Table& table, size_t column) {
  const auto place = static_cast<ptrdiff_t>(column);
  table.header.erase(table.header.begin() + place);
  table.alignment.erase(column, 1);
  for (auto& row : table.rows) row.erase(row.begin() + place);
}

Section TableOfCases(const v1::Report& report, const CaseList& cases, const char* title,
                     v1::Verdict verdict, size_t most_rows) {
  const bool is_open = verdict == v1::INCONCLUSIVE;
  Section section{.title = title,
                  .table = {{"Case", "Measure", "Base", "Candidate", "Change", "Bounds", "Pairs",
                             is_open ? "Reason" : "Also"},
                            "llrrrlrl"},
                  .topic = Section::Topic::kEstimates};
  Table& table = section.table;
  for (const CaseReport* judged : std::span(cases).first(std::min(cases.size(), most_rows)))
    table.rows.push_back(RowOf(report, *judged, verdict));
  for (size_t column = table.header.size() - 1; column > 0; --column) {
    const auto says_nothing = [&](const std::vector<std::string>& row) {
      return row[column].empty() || (column == 1 && row[column] == TimeMeasure().name);
    };
    // The reason takes the room of the two sides' values.
    if (std::ranges::all_of(table.rows, says_nothing) || (is_open && (column == 2 || column == 3)))
      DropColumn(table, column);
  }
  if (cases.size() > most_rows)
    section.notes.push_back({DescribeMoreCases(cases.size() - most_rows)});
  return section;
}

Section WhatWentWrong(const CaseList& cases, size_t most) {
  Section section{.title = "What went wrong"};
  for (const CaseReport* judged : cases) {
    if (section.notes.size() == most) break;
    if (judged->message().empty() || !(judged->regression() || IsOpen(*judged))) continue;
    // Its results are in doubt, and its status says nothing of that.
    const bool is_timed = judged->status() == CaseReport::COMPARED;
    section.notes.push_back(
        NoteFrom(Literal(judged->name()) + ": " + (is_timed ? "" : Word(judged->status()) + ". "),
                 judged->message()));
  }
  return section;
}

std::string DescribeTheRest(const v1::Report& report) {
  std::vector<std::string> sentences;
  if (const int cleared = CountCases(report).cleared; cleared > 0)
    sentences.push_back(fmt::format("Cleared: {}.", Count(cleared, "case")));
  for (const auto& [status, lead] :
       {std::pair{CaseReport::NEW, "New"}, {CaseReport::UNSUPPORTED, "Unsupported"}}) {
    if (const auto count = std::ranges::count(report.cases(), status, &CaseReport::status))
      sentences.push_back(fmt::format("{}: {}.", lead, Count(count, "case")));
  }
  if (std::string overall = DescribeOverall(report); !overall.empty())
    sentences.push_back(std::move(overall));
  return Join(sentences, " ");
}

}  // namespace

std::string DescribeMoreCases(size_t more) {
  return fmt::format("And {} more, which {} shows.", more, Literal("--all-cases"));
}

std::string WhyOpen(const v1::Report& report, const CaseReport& judged) {
  if (judged.doubt() == CaseReport::UNSURE_RESULTS) return "seems to give other results";
  if (judged.wrong().candidate())
    return judged.wrong().base() ? "both sides are wrong" : "the candidate can be wrong";
  if (judged.wrong().base()) return "the base was wrong";
  if (judged.status() == CaseReport::PENDING) return "not measured yet";
  if (judged.status() == CaseReport::INCOMPARABLE) return "has a new version";
  if (judged.status() == CaseReport::FAILED) {
    const bool is_base_alone =
        judged.base_result() == v1::Trial::FAILED && judged.candidate_result() != v1::Trial::FAILED;
    return is_base_alone ? "fails on the base" : "no try worked";
  }
  if (judged.doubt() == CaseReport::VARYING_RESULTS) return "its results vary";
  if (judged.doubt() == CaseReport::ONE_SIDED_RESULTS) return "only one side has a result";
  if (judged.doubt() == CaseReport::BUSY_MACHINE) return "needs an idle machine";
  if (SeemsToFailMore(judged.failures())) return "seems to fail more often";
  if (!report.paired()) return "the samples disagree";
  const std::optional<int> pairs = PairsToSettle(judged);
  return pairs ? fmt::format("needs about {} pairs", *pairs) : "too noisy for the margin";
}

std::string DescribeOverall(const v1::Report& report) {
  const std::optional<v1::Estimate> overall = OverallOf(report);
  if (!overall || report.cases_size() == 1) return "";
  return fmt::format(
      "Overall, time changed by {}{}.", Change(overall->ratio()),
      overall->has_low() ? " (" + IntervalOfChange(overall->low(), overall->high()) + ")" : "");
}

std::vector<Section> ComparisonSections(const v1::Report& report, const CaseList& cases,
                                        bool all_cases) {
  const size_t most_rows = all_cases ? cases.size() : kMostRows;
  const size_t most_explained = all_cases ? cases.size() : kMostExplained;
  const auto has_gain = [](const CaseReport& judged) { return HasVerdict(judged, v1::BETTER); };
  const CaseList regressions = Those(cases, std::mem_fn(&CaseReport::regression));
  const CaseList cleared = Those(cases, [](const CaseReport& one) { return IsCleared(one); });
  std::vector<Section> sections = {
      TableOfCases(report, regressions, "Regressions", v1::WORSE, most_rows),
      TableOfCases(report, Those(cases, [](const CaseReport& one) { return IsOpen(one); }),
                   "Open cases", v1::INCONCLUSIVE, most_rows),
      TableOfCases(report, Those(cleared, has_gain), "Gains", v1::BETTER, most_rows),
      {.paragraph = DescribeTheRest(report), .topic = Section::Topic::kEstimates},
      WhatWentWrong(cases, most_explained),
      WhySection(report, cases, most_explained)};
  if (all_cases) {
    sections.push_back(TableOfCases(report, Those(cleared, std::not_fn(has_gain)), "Cleared cases",
                                    v1::WORSE, most_rows));
  }
  return sections;
}

}  // namespace bench
