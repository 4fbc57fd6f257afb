// The pages, and parts of pages, about what happened on a default branch.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <set>

#include "analysis/chain.h"
#include "base/status.h"
#include "proto/archive_service.pb.h"
#include "proto/history.pb.h"

namespace bench {

// Each project's URL. Commits are linked where that is on the web.
using Repositories = std::map<std::string, std::string>;

// For changes.html: grouped by commit, the newest first, and within each the worst first.
nlohmann::json ChangeValues(const v1::history::ChangeListing& listing,
                            const Repositories& repositories, size_t most_commits = SIZE_MAX);
// For bisections.html.
nlohmann::json BisectionValues(const std::vector<v1::history::Bisection>& bisections);

struct NetChangesFacts {
  v1::history::NetChangesRequest request;  // As it was typed.
  std::set<std::string> projects;
  std::string project;
  absl::StatusOr<v1::history::NetChanges> net;  // An error is shown under the form.
  v1::history::ChangeListing changes;
  int changes_left_out = 0;
  Repositories repositories;
};
std::string NetChangesPage(const NetChangesFacts& facts);
// `runs` has those of its jobs that are known.
std::string BisectionPage(const v1::history::Bisection& bisection,
                          const std::vector<v1::archive::Run>& runs,
                          const Repositories& repositories);

struct CaseOverview {
  std::string name;
  std::optional<Chain> time;  // Over the latest commits.
  bool is_failing = false;
  bool is_removed = false;
};
struct CasesFacts {
  std::set<std::string> projects;
  std::string project;
  std::string span;  // Of the plots.
  std::vector<CaseOverview> cases;
  int64_t offset = 0;
  std::optional<int64_t> next_offset;
};
std::string CasesPage(const CasesFacts& facts);

}  // namespace bench
