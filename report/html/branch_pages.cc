#include "report/html/branch_pages.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/bisection.h"
#include "base/http_client.h"
#include "base/text.h"
#include "proto/work.h"
#include "report/archive_report.h"
#include "report/history_report.h"
#include "report/html/page.h"
#include "report/net_changes_report.h"
#include "report/phrases.h"

namespace bench {
namespace {

using nlohmann::json;
using v1::history::NetChanges;

constexpr size_t kChangesOpenInGroup = 5;

json LinkedCommit(const Repositories& repositories, const std::string& project,
                  const std::string& commit) {
  const auto found = repositories.find(project);
  return CommitValues(found == repositories.end() ? "" : found->second, commit);
}

json GroupValues(std::vector<const v1::history::Change*> group, const Repositories& repositories) {
  std::ranges::stable_sort(group, std::greater(), [](const v1::history::Change* change) {
    return std::pair(change->verdict() == v1::WORSE,
                     change->has_ratio() ? std::abs(std::log(change->ratio())) : INFINITY);
  });
  const v1::history::Change& worst = *group.front();
  const auto commit = [&](const std::string& id) {
    return LinkedCommit(repositories, worst.project(), id);
  };
  json values = {
      {"from", worst.has_first_bad() ? json() : commit(worst.from_commit())},
      {"to", commit(worst.has_first_bad() ? worst.first_bad() : worst.to_commit())},
      // The last commit of a span is no more to blame than the others.
      {"subject",
       worst.has_first_bad() || worst.kind() == kDependenciesKind ? worst.subject() : ""},
      {"of_project", worst.project()},
      {"found", Minute(worst.found_at())},
      {"lists", json::array()}};
  for (size_t i = 0; i < group.size(); ++i) {
    const v1::history::Change& change = *group[i];
    if (i == 0 || i == kChangesOpenInGroup)
      values["lists"].push_back({{"more", i == 0 ? "" : fmt::format("{} more", group.size() - i)}});
    values["lists"].back()["changes"].push_back(
        {{"id", change.id()},
         {"case", change.case_name()},
         {"history", HistoryAddress(change.case_name(), change.project())},
         {"verdict", Word(change.verdict())},
         {"mark", Mark(Word(change.verdict()))},
         {"shift", DescribeShift(change.measure(), change.ratio())},
         {"expected", change.expected()},
         {"kind", change.kind() == "step" && !change.has_first_bad() ? "change within these commits"
                                                                     : change.kind()},
         {"job", change.job()},
         {"bisection", change.has_bisection() ? json(change.bisection()) : json()}});
  }
  return values;
}

json TotalValues(const NetChanges& net, const NetChanges::Total* total, const Measure& measure,
                 const Repositories& repositories, json& causes) {
  if (total == nullptr) return {{"change", ""}};
  for (const NetChanges::Cause& cause : total->causes()) {
    causes.push_back(
        {{"shift", fmt::format("{} {}", measure.name, Change(cause.ratio()))},
         {"from",
          cause.commits() <= 1 ? json() : LinkedCommit(repositories, net.project(), cause.from())},
         {"to", LinkedCommit(repositories, net.project(), cause.to().commit())},
         {"subject",
          cause.commits() <= 1 ? cause.to().subject() : Count(cause.commits(), "commit")},
         {"job", cause.job()}});
  }
  if (total->has_rest()) {
    causes.push_back({{"shift", fmt::format("{} {}", measure.name, Change(total->rest()))},
                      {"subject", DescribeRest(*total)},
                      {"job", false}});
  }
  return {{"label", measure.words.title},
          {"verdict", Word(total->verdict())},
          {"change", MarkedChange(total->ratio(), Word(total->verdict()))},
          {"interval", IntervalOfChange(total->low(), total->high())}};
}

json Sparkline(const Chain& chain) {
  constexpr double kHeight = 24;
  double least = -0.1;
  double most = 0.1;
  for (const auto& [place, level] : chain.levels()) {
    least = std::min(least, level.log_ratio);
    most = std::max(most, level.log_ratio);
  }
  const int first = chain.levels().begin()->first;
  const double width = std::max(chain.levels().rbegin()->first - first, 1);
  json segments = json::array();
  for (auto to = std::next(chain.levels().begin()); to != chain.levels().end(); ++to) {
    const auto from = std::prev(to);
    const auto y = [&](const Chain::Level& level) {
      return std::lround(kHeight * (most - level.log_ratio) / (most - least));
    };
    segments.push_back({{"x1", Across((from->first - first) / width)},
                        {"y1", y(from->second)},
                        {"x2", Across((to->first - first) / width)},
                        {"y2", y(to->second)},
                        {"is_gap", from->second.start != to->second.start}});
  }
  const std::string verdict = Word(chain.Judge());
  return {{"segments", segments},
          {"verdict", verdict},
          {"change", MarkedChange(std::exp(chain.total().log_ratio), verdict)}};
}

}  // namespace

json ChangeValues(const v1::history::ChangeListing& listing, const Repositories& repositories,
                  size_t most_commits) {
  std::vector<std::vector<const v1::history::Change*>> groups;
  std::map<std::string, size_t> places;
  for (const v1::history::Change& change : listing.changes()) {
    const auto [place, is_new] =
        places.try_emplace(change.project() + DescribePlace(change), groups.size());
    (is_new ? groups.emplace_back() : groups[place->second]).push_back(&change);
  }
  json values = {{"has_changes", !groups.empty()},
                 {"has_more_changes", groups.size() > most_commits || listing.has_next_before()}};
  groups.resize(std::min(groups.size(), most_commits));
  for (auto& group : groups)
    values["groups"].push_back(GroupValues(std::move(group), repositories));
  return values;
}

json BisectionValues(const std::vector<v1::history::Bisection>& bisections) {
  json values = {{"has_bisections", !bisections.empty()}};
  for (const v1::history::Bisection& bisection : bisections)
    values["bisections"].push_back(
        {{"id", bisection.id()}, {"summary", LayOutBisection(bisection).headline}});
  return values;
}

std::string NetChangesPage(const NetChangesFacts& facts) {
  json values = ProjectChoiceValues("/changes", facts.projects, facts.project);
  values.update({{"project", facts.project},
                 {"since", facts.request.since()},
                 {"until", facts.request.until()}});
  if (!facts.net.ok()) {
    values.update(
        {{"headline", "That span can't be shown"}, {"mistake", Message(facts.net.status())}});
    return FillPage("net_changes.html", "Changes", values);
  }
  const NetChanges& net = *facts.net;
  const Repositories& repositories = facts.repositories;
  const Section gaps = GapsSection(net);
  values.update(ChangeValues(facts.changes, repositories));
  values.update({{"headline", NetChangesHeadline(net)},
                 {"outcome", Word(OutcomeOf(net))},
                 {"branch", net.branch()},
                 {"usual_since", NameOfCommit(net.since())},
                 {"how_to_close", kHowToClose},
                 {"closing_command", net.closing_command()},
                 {"broken_by_job", net.has_broken_by_job() ? json(net.broken_by_job()) : json()},
                 {"left_out",
                  facts.changes_left_out > 0 ? Count(facts.changes_left_out, "change point") : ""},
                 {"has_rows", !net.cases().empty()},
                 {"gaps", gaps.notes.empty() ? json() : SectionValues({gaps})}});
  for (const NetChanges::Row& row : net.cases()) {
    json causes = json::array();
    const json cells = {TotalValues(net, row.has_time() ? &row.time() : nullptr, TimeMeasure(),
                                    repositories, causes),
                        TotalValues(net, row.has_memory() ? &row.memory() : nullptr,
                                    MemoryMeasure(), repositories, causes)};
    // A case that was not compared may have no result at all, and then has no page.
    const bool has_results =
        row.has_time() || row.is_failing() || row.is_removed() || row.has_added_at();
    values["rows"].push_back(
        {{"case", NameOfRow(net, row)},
         {"history", has_results ? HistoryAddress(row.case_name(), net.project()) : ""},
         {"is_failing", row.is_failing()},
         {"note", row.is_failing() ? "" : NoteOnRow(net, row)},
         {"style_of_note", OutcomeOf(net, row) == Outcome::kIncomplete ? "incomplete" : "faint"},
         {"cells", cells},
         {"causes", causes}});
  }
  return FillPage("net_changes.html", "Changes", values);
}

std::string BisectionPage(const v1::history::Bisection& bisection,
                          const std::vector<v1::archive::Run>& runs,
                          const Repositories& repositories) {
  Document document = LayOutBisection(bisection);
  std::vector<Note>& notes = document.sections[0].notes;
  // The page has links in place of the culprit's line, and of the list of jobs.
  const bool has_culprit_line =
      bisection.stage() == v1::history::Bisection::FOUND && !bisection.subject().empty();
  if (has_culprit_line) notes.erase(notes.begin());
  notes.pop_back();
  const std::string project = runs.empty() ? "" : runs[0].project();
  const auto commit = [&](int index) {
    return LinkedCommit(repositories, project, bisection.refs(index));
  };
  json values = {{"is_live", !HasEnded(bisection)},
                 {"headline", document.headline},
                 {"id", bisection.id()},
                 {"case", bisection.case_name()},
                 {"project", project},
                 {"history", ChangesTheWork(bisection.submission().work())
                                 ? ""
                                 : HistoryAddress(bisection.case_name(), project)},
                 {"good", commit(0)},
                 {"bad", commit(bisection.refs_size() - 1)},
                 {"count", bisection.refs_size() - 1},
                 {"culprit", has_culprit_line ? commit(bisection.bad()) : json()},
                 {"subject", bisection.subject()},
                 {"remarks", SectionValues(document.sections)}};
  for (const int64_t job : bisection.jobs()) {
    const auto run = std::ranges::find(runs, job, &v1::archive::Run::job);
    const bool is_known = run != runs.end();
    values["jobs"].push_back(
        {{"job", job},
         {"refs", is_known ? DescribeRefs(run->base_ref(), run->candidate_ref()) : ""},
         {"summary", is_known ? run->summary()
                              : (HasEnded(bisection) ? "It is gone." : "It has not ended.")}});
  }
  return FillPage("bisection.html", fmt::format("Bisection {}", bisection.id()), values);
}

std::string CasesPage(const CasesFacts& facts) {
  json values = ProjectChoiceValues("/history", facts.projects, facts.project);
  values.update({{"project", facts.project},
                 {"address", "/history?project=" + EscapeForUrl(facts.project)},
                 {"span", facts.span},
                 {"has_cases", !facts.cases.empty()},
                 {"is_later_page", facts.offset > 0}});
  for (const CaseOverview& listed : facts.cases) {
    values["cases"].push_back(
        {{"case", listed.name},
         {"history", HistoryAddress(listed.name, facts.project)},
         {"is_failing", listed.is_failing},
         {"is_removed", listed.is_removed},
         {"spark", listed.time && !listed.is_removed ? Sparkline(*listed.time) : json()}});
  }
  if (facts.next_offset) values["next"] = *facts.next_offset;
  return FillPage("cases.html", "History", values);
}

}  // namespace bench
