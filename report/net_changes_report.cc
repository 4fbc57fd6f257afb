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
  if (total.has_rest())
    section.notes.push_back(
        {name + " " + DescribeShift(measure.name, total.rest()) + " " + DescribeRest(total)});
}

}  // namespace

std::string DescribeRest(const NetChanges::Total& total) {
  return fmt::format("over {} commits, in steps that are each too small for a verdict",
                     total.causes().empty() ? "the" : "the other");
}

std::string NameOfCommit(const NetChanges::Commit& commit) {
  return Literal(commit.tag().empty() ? ShortCommit(commit.commit()) : commit.tag());
}

std::string NetChangesHeadline(const NetChanges& net, double margin) {
  const std::string span = fmt::format("From {} to {}, over {}", NameOfCommit(net.since()),
                                       NameOfCommit(net.until()), Count(net.commits(), "commit"));
  const CaseCounts counts = CountCases(net);
  const std::string all =
      Count(std::ranges::count(net.cases(), false, &NetChanges::Row::is_removed), "case");
  const char* const are = counts.open == 1 ? "is" : "are";
  const Outcome outcome = OutcomeOf(net);
  const std::string broken =
      net.has_broken_by_job()
          ? fmt::format(" {} does not build at {}, as job {} shows.", Literal(net.branch()),
                        NameOfCommit(net.until()), net.broken_by_job())
          : "";
  if (outcome == Outcome::kRegressed) {
    return fmt::format("Regressed. {}, {} of {} got worse{}.{}", span, counts.regressed, all,
                       counts.open == 0 ? "" : fmt::format(", and {} {} open", counts.open, are),
                       broken);
  }
  if (!broken.empty()) return "Incomplete." + broken;
  if (outcome == Outcome::kIncomplete) {
    std::string why = fmt::format("{} of {} {} open", counts.open, all, are);
    if (counts.open == 0)
      why = net.damage().empty() ? "no job has compared all cases" : "the archive is damaged";
    return fmt::format("Incomplete. The answer is not known. {}, {}.", span, why);
  }
  if (std::ranges::none_of(net.cases(), [](const NetChanges::Row& row) {
        return row.has_time() || row.has_added_at() || row.is_removed();
      }))
    return "Clear. " + span + ", nothing that is built changed.";
  const auto better = std::ranges::count_if(net.cases(), [](const NetChanges::Row& row) {
    return row.time().verdict() == v1::BETTER || row.memory().verdict() == v1::BETTER;
  });
  return fmt::format("Clear. {}, none of {} got more than {:.3g}% worse{}.", span, all,
                     100 * margin, better == 0 ? "" : fmt::format(", and {} got better", better));
}

std::string NoteOnRow(const NetChanges& net, const NetChanges::Row& row) {
  if (row.is_removed()) return "removed";
  if (row.is_failing()) return "failing now";
  std::vector<std::string> notes;
  if (row.has_added_at()) notes.push_back("new since " + ShortCommit(row.added_at()));
  const std::string open = OutcomeOf(net, row) == Outcome::kIncomplete ? "open: " : "";
  if (row.unmeasured_commits() > 0) {
    notes.push_back(open + (row.has_time()
                                ? Count(row.unmeasured_commits(), "commit") + " not compared"
                                : "not compared"));
  } else if (!open.empty()) {
    notes.push_back(open + "the margin is not ruled out");
  }
  return Join(notes, ", ");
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
    if (net.has_broken_by_job() && gap.to() == net.until().commit()) continue;  // It would fail.
    section.notes.push_back(
        {fmt::format(
             "From {} to {} ({}), {} compared. To close it:", Literal(ShortCommit(gap.from())),
             Literal(ShortCommit(gap.to())), Count(gap.commits(), "commit"),
             gap.cases().empty()     ? "not all cases were"
             : gap.cases_size() == 1 ? Literal(gap.cases(0)) + " was not"
                                     : Count(gap.cases_size(), "case") + " were not"),
         gap.command()});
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
  Section closing;
  // A narrower margin than the usual one can leave more open.
  if (margin != kUsualMargin && OutcomeOf(net) == Outcome::kIncomplete &&
      !net.has_broken_by_job()) {
    closing.notes = {{kHowToClose, fmt::format("{} --margin {:g}", net.command(), margin)}};
  } else if (net.has_closing_command()) {
    closing.notes = {{kHowToClose, net.closing_command()}};
  }
  Document document{NetChangesHeadline(net, margin), {closing, table, causes, GapsSection(net)}};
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
