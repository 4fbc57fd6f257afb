// What answers each page. Its name ends in what it gives: Json, Text, or for HTML, View.
#pragma once

#include "controller/web/pages.h"
#include "proto/history.pb.h"
#include "report/html/branch_pages.h"

namespace bench {

// One request for a page.
struct Visitor {
  // Of the query. Empty if it is absent.
  std::string Text(const std::string& name) const;
  // From 0 to `most`. Anything else is OutOfRange.
  absl::StatusOr<int64_t> Number(const std::string& name, int64_t usual,
                                 int64_t most = INT64_MAX / 2) const;
  // `limit`, from 1.
  absl::StatusOr<int> Limit(int usual, int most) const;
  absl::StatusOr<archive::Snapshot> Read() const { return sources.dataset.Read(gave_up); }
  // For the status of a JSON answer.
  void NoteDamage(const auto& damage) const { is_partial = is_partial || !damage.empty(); }
  // Of those that have a profile.
  Repositories RepositoriesOf(const std::set<std::string>& projects) const;

  const PageSources& sources;
  const HttpRequest& request;
  Cancelled gave_up;
  mutable bool is_partial = false;
  mutable bool is_mistyped = false;  // The page says so itself, and keeps its form.
};

// Bad input means that there is no such thing.
using Body = absl::StatusOr<std::string>;

Body HomeView(const Visitor& visitor);
Body QueueJson(const Visitor& visitor);
Body RunnersJson(const Visitor& visitor);
Body RunsJson(const Visitor& visitor);

Body JobView(const Visitor& visitor);
Body LogText(const Visitor& visitor);
Body JobFile(const Visitor& visitor);
Body JobJson(const Visitor& visitor);
Body SweepView(const Visitor& visitor);
Body SamplesJson(const Visitor& visitor);
Body LogJson(const Visitor& visitor);

Body HistoryView(const Visitor& visitor);
Body HistoryJson(const Visitor& visitor);
Body CasesJson(const Visitor& visitor);
Body NetChangesView(const Visitor& visitor);
Body NetChangesJson(const Visitor& visitor);
Body BisectionView(const Visitor& visitor);
Body BisectionAsJson(const Visitor& visitor);
Body ChangesJson(const Visitor& visitor);
Body StorageView(const Visitor& visitor);
Body StorageJson(const Visitor& visitor);

absl::StatusOr<v1::history::ChangeListing> ReadChanges(const Visitor& visitor,
                                                       const std::string& project, int limit,
                                                       int64_t before = 0);

// Leaves out those whose commit is not on their project's branch, as after a force-push, or is not
// within the span of `net`, unless that is null. Gives how many that is.
int KeepChangesOnBranch(const Visitor& visitor, const v1::history::NetChanges* net,
                        v1::history::ChangeListing& listing);
// The one that the address names, or else the first, so that an address always gives one page.
std::string ChosenProject(const Visitor& visitor, const std::set<std::string>& projects);
std::set<std::string> ProjectsIn(const v1::history::ChangeListing& changes);
inline constexpr int kBisectionsSearched = 200;
// Among so many of the latest. `case_name` may be empty.
absl::StatusOr<std::vector<v1::history::Bisection>> ReadBisections(const Visitor& visitor,
                                                                   const std::string& case_name,
                                                                   size_t most);

}  // namespace bench
