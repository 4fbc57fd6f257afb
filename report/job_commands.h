// The commands that reports, comments, pages and errors print. Each runs as it stands.
#pragma once

#include <string>
#include <vector>

#include "proto/report.pb.h"

namespace bench {

inline constexpr uint64_t kUsualSeed = 42;

// Of a comparison, with its pinned sides and its settings.
std::string CommandToRepeat(const v1::JobSpec& spec);
// Its work on two other versions, at the usual settings. Without `cases`, it takes the whole suite.
std::string CommandToCompare(const v1::JobSpec& spec, const std::string& base,
                             const std::string& candidate, const std::string& suite,
                             const std::vector<std::string>& cases);
// Of two releases: it builds their tags, which have symbols.
std::string CommandToExplainTags(const v1::JobSpec& spec, const std::string& case_name);
// Empty if the sides are not two commits, or two releases of one kind.
std::string CommandToBisect(const v1::JobSpec& spec, const std::string& case_name);

std::string CommandToContinue(const v1::Report& report);
std::string CommandToExplain(const v1::Report& report, const std::string& case_name);

}  // namespace bench
