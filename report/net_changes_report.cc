#include "report/net_changes_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/archive_report.h"
#include "report/history_report.h"
#include "report/phrases.h"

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
        cause.commits() == 1 ? fmt::format("since {}: {}", to, Literal(cause.to().subject()))
                             : fmt::format("over the {} commits from {} to {}", cause.commits(),
                                           Literal(ShortCommit(cause.from())), to))});
  }
}

}  // namespace

std::string NameOfCommit(const NetChanges::Commit& commit) {
  return Literal(commit.tag().empty() ? ShortCommit(commit.commit()) : commit.tag());
}

std::string NetChangesHeadline(const NetChanges& net) {
  const std::string span = fmt::format("From {} to {}, over {}", NameOfCommit(net.since()),
                                       NameOfCommit(net.until()), Count(net.commits(), "commit"));
  if (net.cases().empty())
    return span +
           (net.gaps().empty() ? ", nothing that is built changed." : ", nothing was measured.");
  const auto count = [&](v1::Verdict verdict) {
    return std::ranges::count_if(net.cases(), [&](const NetChanges::Row& row) {
      return row.time().verdict() == verdict || row.memory().verdict() == verdict;
    });
  };
  std::string text = fmt::format("{}, {} of {} got worse and {} better", span, count(v1::WORSE),
                                 Count(net.cases_size(), "case"), count(v1::BETTER));
  if (const auto failing = std::ranges::count_if(net.cases(), &NetChanges::Row::is_failing);
      failing > 0)
    text += fmt::format("; {} {} now", failing, failing == 1 ? "fails" : "fail");
  if (!net.other_changes().empty())
    text += fmt::format("; see also {} in costs or failures",
                        Count(net.other_changes_size(), "change"));
  return text + (net.gaps().empty()
                     ? "."
                     : ". The figures leave out " + Count(net.gaps_size(), "gap") + ".");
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
             "From {} to {} ({}), {} not compared. To close it:", Literal(ShortCommit(gap.from())),
             Literal(ShortCommit(gap.to())), Count(gap.commits(), "commit"),
             gap.cases().empty()     ? "the cases were"
             : gap.cases_size() == 1 ? Literal(gap.cases(0)) + " was"
                                     : Count(gap.cases_size(), "case") + " were"),
         gap.command()});
  }
  const bool is_open = std::ranges::any_of(net.cases(), [](const NetChanges::Row& row) {
    return row.time().verdict() == v1::INCONCLUSIVE;
  });
  if (net.gaps_size() > 1 || (is_open && net.gaps().empty())) {
    section.notes.push_back(
        {"The errors of many comparisons add up. One of the two ends narrows the intervals, and "
         "bridges any gaps:",
         net.command()});
  }
  return section;
}

Document LayOutNetChanges(const NetChanges& net) {
  Section table{.table = {{"Case", "Time", "Peak memory", "Note"}, "llll"}};
  Section causes{.title = "Which commits did it"};
  for (const NetChanges::Row& row : net.cases()) {
    const std::string name = NameOfRow(net, row);
    std::string note = row.is_failing() ? "failing now" : "";
    if (note.empty() && row.unmeasured_commits() > 0)
      note = "without " + Count(row.unmeasured_commits(), "commit");
    table.table.rows.push_back({name, TotalCell(row.has_time(), row.time()),
                                TotalCell(row.has_memory(), row.memory()), note});
    AddCauses(name, row.time(), TimeMeasure(), causes);
    AddCauses(name, row.memory(), MemoryMeasure(), causes);
  }
  for (const v1::history::Change& change : net.other_changes()) {
    causes.notes.push_back(
        {fmt::format("{} {} {}", Literal(change.case_name()),
                     DescribeShift(change.measure(), change.ratio()), DescribePlace(change))});
  }
  Document document{NetChangesHeadline(net), {table, causes, GapsSection(net)}};
  std::erase_if(document.sections, [](const Section& section) {
    return section.table.rows.empty() && section.notes.empty();
  });
  return document;
}

}  // namespace bench
