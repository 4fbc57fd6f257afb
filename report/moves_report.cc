#include "report/moves_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/archive_report.h"
#include "report/history_report.h"
#include "report/phrases.h"

namespace bench {
namespace {

using v1::history::Moves;

constexpr int kMostGapsListed = 20;

std::string MoveCell(bool is_known, const Moves::Move& move) {
  if (!is_known) return "-";
  return fmt::format("{} {} ({})", Change(move.ratio()), Word(move.verdict()),
                     IntervalOfChange(move.low(), move.high()));
}

void AddCauses(const std::string& name, const Moves::Move& move, const Measure& measure,
               Section& section) {
  for (const Moves::Cause& cause : move.causes()) {
    const std::string to = Literal(ShortCommit(cause.to().commit()));
    section.notes.push_back({fmt::format(
        "{} {} {}", name, DescribeShift(measure.name, cause.ratio()),
        cause.commits() == 1 ? fmt::format("since {}: {}", to, Literal(cause.to().subject()))
                             : fmt::format("over the {} commits from {} to {}", cause.commits(),
                                           Literal(ShortCommit(cause.from())), to))});
  }
}

}  // namespace

std::string NameOfCommit(const Moves::Commit& commit) {
  return Literal(commit.tag().empty() ? ShortCommit(commit.commit()) : commit.tag());
}

std::string MovesHeadline(const Moves& moves) {
  const std::string span =
      fmt::format("From {} to {}, over {}", NameOfCommit(moves.since()),
                  NameOfCommit(moves.until()), Count(moves.commits(), "commit"));
  if (moves.cases().empty())
    return span +
           (moves.gaps().empty() ? ", nothing that is built changed." : ", nothing was measured.");
  const auto count = [&](v1::Verdict verdict) {
    return std::ranges::count_if(moves.cases(), [&](const Moves::Row& row) {
      return row.time().verdict() == verdict || row.memory().verdict() == verdict;
    });
  };
  std::string text = fmt::format("{}, {} of {} got worse and {} better", span, count(v1::WORSE),
                                 Count(moves.cases_size(), "case"), count(v1::BETTER));
  if (const auto failing = std::ranges::count_if(moves.cases(), &Moves::Row::is_failing);
      failing > 0)
    text += fmt::format("; {} {} now", failing, failing == 1 ? "fails" : "fail");
  if (!moves.other_changes().empty())
    text += fmt::format("; see also {} in costs or failures",
                        Count(moves.other_changes_size(), "change"));
  return text + (moves.gaps().empty()
                     ? "."
                     : ". The figures leave out " + Count(moves.gaps_size(), "gap") + ".");
}

std::string NameOfRow(const Moves& moves, const Moves::Row& row) {
  const bool has_one_track =
      std::ranges::count(moves.cases(), row.track(), &Moves::Row::track) == moves.cases_size();
  return Literal(has_one_track ? row.case_name()
                               : fmt::format("{} ({})", row.case_name(), row.track()));
}

Section GapsSection(const Moves& moves) {
  Section section{.title = "Gaps"};
  for (const Moves::Gap& gap : moves.gaps()) {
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
  const bool is_open = std::ranges::any_of(moves.cases(), [](const Moves::Row& row) {
    return row.time().verdict() == v1::INCONCLUSIVE;
  });
  if (moves.gaps_size() > 1 || (is_open && moves.gaps().empty())) {
    section.notes.push_back(
        {"The errors of many comparisons add up. One of the two ends narrows the intervals, and "
         "bridges any gaps:",
         moves.command()});
  }
  return section;
}

Document LayOutMoves(const Moves& moves) {
  Section table{.table = {{"Case", "Time", "Peak memory", "Note"}, "llll"}};
  Section causes{.title = "Which commits did it"};
  for (const Moves::Row& row : moves.cases()) {
    const std::string name = NameOfRow(moves, row);
    std::string note = row.is_failing() ? "failing now" : "";
    if (note.empty() && row.unmeasured_commits() > 0)
      note = "without " + Count(row.unmeasured_commits(), "commit");
    table.table.rows.push_back({name, MoveCell(row.has_time(), row.time()),
                                MoveCell(row.has_memory(), row.memory()), note});
    AddCauses(name, row.time(), TimeMeasure(), causes);
    AddCauses(name, row.memory(), MemoryMeasure(), causes);
  }
  for (const v1::history::Change& change : moves.other_changes()) {
    causes.notes.push_back(
        {fmt::format("{} {} {}", Literal(change.case_name()),
                     DescribeShift(change.measure(), change.ratio()), DescribePlace(change))});
  }
  Document document{MovesHeadline(moves), {table, causes, GapsSection(moves)}};
  std::erase_if(document.sections, [](const Section& section) {
    return section.table.rows.empty() && section.notes.empty();
  });
  return document;
}

}  // namespace bench
