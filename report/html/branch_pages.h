// The pages, and parts of pages, about what happened on a default branch.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>

#include "analysis/chain.h"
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

// `request` is as it was typed.
std::string NetChangesPage(const v1::history::NetChanges& net,
                           const v1::history::NetChangesRequest& request,
                           const v1::history::ChangeListing& changes,
                           const Repositories& repositories);
// `runs` has those of its jobs that are known.
std::string BisectionPage(const v1::history::Bisection& bisection,
                          const std::vector<v1::archive::Run>& runs,
                          const Repositories& repositories);

struct CaseOverview {
  std::string name;
  std::optional<Chain> time;  // Over the latest commits.
  bool is_failing = false;
};
std::string CasesPage(const std::vector<CaseOverview>& cases, int64_t offset,
                      std::optional<int64_t> next_offset);

}  // namespace bench
