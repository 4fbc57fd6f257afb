#include "report/net_changes_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "report/archive_report.h"
#include "report/history_report.h"
#include "report/json_report.h"
#include "report/phrases.h"
#include "report/rows.h"

namespace bench {
namespace {

using v1::history::NetChanges;

constexpr int kMostGapsListed = 20;

std::string TotalCell(bool is_known, const NetChanges::Total& total) {
  if (!is_known) return "-";
  return fmt::format("{} {} ({})", Change(total.ratio()), Word(total.verdict()),
                     IntervalOfChange(total.low(), total.high()));
}

void AddCauses(const std::string& name, const NetChanges::Total& total, const Measure& measure,
               Section& section) {
  for (const NetChanges::Cause& cause : total.causes()) {
    const std::string to = Literal(ShortCommit(cause.to().commit()));
    section.notes.push_back({fmt::format(
        "{} {} {}", name, DescribeShift(measure.name, cause.ratio()),
        cause.commits() <= 1 ? fmt::format("since {}: {}", to, Literal(cause.to().subject()))
                             : fmt::format("over the {} commits from {} to {}", cause.commits(),
                                           Literal(ShortCommit(cause.from())), to))});
  }
}

}  // namespace

std::string NameOfCommit(const NetChanges::Commit& commit) {
  return Literal(commit.tag().empty() ? ShortCommit(commit.commit()) : commit.tag());
}

std::string NetChangesHeadline(const NetChanges& net, double margin) {
  const std::string span = fmt::format("From {} to {}, over {}", NameOfCommit(net.since()),
                                       NameOfCommit(net.until()), Count(net.commits(), "commit"));
  const CaseCounts counts = CountCases(net);
  const std::string all = Count(net.cases_size(), "case");
  const char* const are = counts.open == 1 ? "is" : "are";
  const Outcome outcome = OutcomeOf(net);
  if (outcome == Outcome::kRegressed) {
    return fmt::format("Regressed. {}, {} of {} got worse{}.", span, counts.regressed, all,
                       counts.open == 0 ? "" : fmt::format(", and {} {} open", counts.open, are));
  }
  if (outcome == Outcome::kIncomplete) {
    std::string why = fmt::format("{} of {} {} open", counts.open, all, are);
    if (counts.open == 0)
      why = net.damage().empty() ? "no job has compared all cases" : "the archive is damaged";
    return fmt::format("Incomplete. The answer is not known. {}, {}.", span, why);
  }
  if (std::ranges::none_of(net.cases(), &NetChanges::Row::has_time))
    return "Clear. " + span + ", nothing that is built changed.";
  const auto better = std::ranges::count_if(net.cases(), [](const NetChanges::Row& row) {
    return row.time().verdict() == v1::BETTER || row.memory().verdict() == v1::BETTER;
  });
  return fmt::format("Clear. {}, none of {} got more than {:.3g}% worse{}.", span, all,
                     100 * margin, better == 0 ? "" : fmt::format(", and {} got better", better));
}

std::string NoteOnRow(const NetChanges& net, const NetChanges::Row& row) {
  if (row.is_failing()) return "failing now";
  const bool is_open = OutcomeOf(net, row) == Outcome::kIncomplete;
  if (row.unmeasured_commits() == 0) return is_open ? "open: the margin is not ruled out" : "";
  return std::string(is_open ? "open: " : "") +
         (row.has_time() ? "without " + Count(row.unmeasured_commits(), "commit") : "not compared");
}

std::string NameOfRow(const NetChanges& net, const NetChanges::Row& row) {
  const bool has_one_track =
      std::ranges::count(net.cases(), row.track(), &NetChanges::Row::track) == net.cases_size();
  return Literal(has_one_track ? row.case_name()
                               : fmt::format("{} ({})", row.case_name(), row.track()));
}

Section GapsSection(const NetChanges& net) {
  Section section{.title = "Gaps"};
  for (const NetChanges::Gap& gap : net.gaps()) {
    if (section.notes.size() == kMostGapsListed) break;
    section.notes.push_back(
        {fmt::format(
             "From {} to {} ({}), {} compared. To close it:", Literal(ShortCommit(gap.from())),
             Literal(ShortCommit(gap.to())), Count(gap.commits(), "commit"),
             gap.cases().empty()     ? "not all cases were"
             : gap.cases_size() == 1 ? Literal(gap.cases(0)) + " was not"
                                     : Count(gap.cases_size(), "case") + " were not"),
         gap.command()});
  }
  const bool is_open = CountCases(net).open > 0;
  if (net.gaps_size() > 1 || (is_open && net.gaps().empty())) {
    section.notes.push_back(
        {"The errors of many comparisons add up. One of the two ends narrows the intervals, and "
         "bridges any gaps:",
         net.command()});
  }
  return section;
}

Document LayOutNetChanges(const NetChanges& net, double margin) {
  Section table{.table = {{"Case", "Time", "Peak memory", "Note"}, "llll"}};
  Section causes{.title = "Which commits did it"};
  for (const NetChanges::Row& row : net.cases()) {
    const std::string name = NameOfRow(net, row);
    table.table.rows.push_back({name, TotalCell(row.has_time(), row.time()),
                                TotalCell(row.has_memory(), row.memory()), NoteOnRow(net, row)});
    AddCauses(name, row.time(), TimeMeasure(), causes);
    AddCauses(name, row.memory(), MemoryMeasure(), causes);
  }
  for (const v1::history::Change& change : net.other_changes()) {
    causes.notes.push_back(
        {fmt::format("{} {} {}", Literal(change.case_name()),
                     DescribeShift(change.measure(), change.ratio()), DescribePlace(change))});
  }
  Document document{NetChangesHeadline(net, margin), {table, causes, GapsSection(net)}};
  std::erase_if(document.sections, [](const Section& section) {
    return section.table.rows.empty() && section.notes.empty();
  });
  return document;
}

std::string NetChangesToJson(const NetChanges& net, double margin) {
  nlohmann::ordered_json json = RowJson(net);
  json["outcome"] = Word(OutcomeOf(net));
  json["summary"] = WithoutMarks(NetChangesHeadline(net, margin));
  json["margin"] = margin;
  for (int i = 0; i < net.cases_size(); ++i)
    json["cases"][i]["cleared"] = OutcomeOf(net, net.cases(i)) == Outcome::kClear;
  return Dump(json);
}

}  // namespace bench
