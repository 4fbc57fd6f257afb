#include <absl/strings/numbers.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "controller/archive/net_changes.h"
#include "controller/store/history_tables.h"
#include "controller/web/views.h"
#include "report/history_report.h"
#include "report/json_report.h"
#include "report/net_changes_report.h"

namespace bench {
namespace {

using v1::history::Bisection;

constexpr int kChangesOnPage = 500;

v1::history::NetChangesRequest NetChangesRequestOf(const Visitor& visitor) {
  v1::history::NetChangesRequest request;
  request.set_since(std::string(Trim(visitor.Text("since"))));
  request.set_until(std::string(Trim(visitor.Text("until"))));
  return request;
}

absl::StatusOr<v1::history::NetChanges> FindNetChanges(const Visitor& visitor,
                                                       const std::string& project) {
  return archive::ReadNetChanges(visitor.sources.dataset, visitor.sources.submitter.branches(),
                                 project, NetChangesRequestOf(visitor), visitor.gave_up,
                                 visitor.sources.submitter.projects());
}

absl::StatusOr<Bisection> FindBisection(const Visitor& visitor) {
  int64_t id = 0;
  if (!absl::SimpleAtoi(visitor.request.subpath, &id))
    return BadInput("name a bisection by its number, as in /bisections/3.");
  ASSIGN_OR_RETURN(const std::optional<Bisection> found,
                   visitor.sources.dataset.store().Get(
                       [&](Tables& tables) { return HistoryTables(tables).FindBisection(id); }));
  if (found) return *found;
  return BadInput("there is no bisection {}. `benchctl bisect` starts one.", id);
}

}  // namespace

int KeepChangesOnBranch(const Visitor& visitor, const v1::history::NetChanges* net,
                        v1::history::ChangeListing& listing) {
  std::map<std::string, std::shared_ptr<const Branch>> branches;
  for (const std::string& project : ProjectsIn(listing))
    branches[project] = visitor.sources.submitter.branches().Of(project);
  const auto is_elsewhere = [&](const v1::history::Change& change) {
    const Branch* branch = branches[change.project()].get();
    if (branch == nullptr) return false;
    const std::optional<int> place =
        branch->PlaceOf(change.has_first_bad() ? change.first_bad() : change.to_commit());
    return !place || (net != nullptr && (place <= branch->PlaceOf(net->since().commit()) ||
                                         place > branch->PlaceOf(net->until().commit())));
  };
  auto& changes = *listing.mutable_changes();
  const int before = changes.size();
  changes.erase(std::remove_if(changes.begin(), changes.end(), is_elsewhere), changes.end());
  return before - changes.size();
}

std::string ChosenProject(const Visitor& visitor, const std::set<std::string>& projects) {
  std::string named(Trim(visitor.Text("project")));
  for (const std::string& project : projects) {
    if (named.empty() || Lowercase(project) == Lowercase(named)) return project;
  }
  return named;
}

std::set<std::string> ProjectsIn(const v1::history::ChangeListing& changes) {
  std::set<std::string> projects;
  for (const v1::history::Change& change : changes.changes()) projects.insert(change.project());
  return projects;
}

absl::StatusOr<std::vector<Bisection>> ReadBisections(const Visitor& visitor,
                                                      const std::string& case_name, size_t most) {
  ASSIGN_OR_RETURN(
      std::vector<Bisection> latest, visitor.sources.dataset.store().Get([&](Tables& tables) {
        return HistoryTables(tables).LatestBisections(case_name.empty() ? static_cast<int>(most)
                                                                        : kBisectionsSearched);
      }));
  std::erase_if(latest, [&](const Bisection& other) {
    return !case_name.empty() && other.case_name() != case_name;
  });
  latest.resize(std::min(latest.size(), most));
  return latest;
}

Body NetChangesView(const Visitor& visitor) {
  const std::set<std::string> projects = visitor.sources.submitter.branches().Projects();
  const std::string project = ChosenProject(visitor, projects);
  NetChangesFacts facts{NetChangesRequestOf(visitor), projects, project,
                        FindNetChanges(visitor, project)};
  visitor.is_mistyped = absl::IsInvalidArgument(facts.net.status()) && !facts.projects.empty();
  if (visitor.is_mistyped) return NetChangesPage(facts);
  RETURN_IF_ERROR(facts.net.status());
  ASSIGN_OR_RETURN(facts.changes, ReadChanges(visitor, facts.project, kChangesOnPage));
  facts.changes_left_out = KeepChangesOnBranch(visitor, &*facts.net, facts.changes);
  facts.repositories = visitor.RepositoriesOf({facts.project});
  return NetChangesPage(facts);
}

Body NetChangesJson(const Visitor& visitor) {
  const std::string project =
      ChosenProject(visitor, visitor.sources.submitter.branches().Projects());
  ASSIGN_OR_RETURN(const v1::history::NetChanges net, FindNetChanges(visitor, project));
  visitor.NoteDamage(net.damage());
  return NetChangesToJson(net);
}

Body BisectionView(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const Bisection bisection, FindBisection(visitor));
  std::vector<stored::Run> runs;
  if (!bisection.jobs().empty()) {
    ASSIGN_OR_RETURN(archive::Snapshot snapshot, visitor.Read());
    ASSIGN_OR_RETURN(runs,
                     snapshot.sql->All<stored::Run>(fmt::format(
                         "FROM {} WHERE job IN {}", snapshot.Runs(),
                         archive::SqlList({bisection.jobs().begin(), bisection.jobs().end()}))));
  }
  return BisectionPage(bisection, runs,
                       visitor.RepositoriesOf({runs.empty() ? "" : runs[0].project()}));
}

Body BisectionAsJson(const Visitor& visitor) {
  ASSIGN_OR_RETURN(const Bisection bisection, FindBisection(visitor));
  return Dump(BisectionJson(bisection));
}

}  // namespace bench
