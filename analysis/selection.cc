#include "analysis/selection.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace bench {
namespace {

bool Matches(const std::string& glob, const v1::Case& listed) {
  return glob == listed.name() || fnmatch(glob.c_str(), listed.name().c_str(), 0) == 0;
}

}  // namespace

absl::StatusOr<std::vector<v1::Case>> SelectCases(std::vector<v1::Case> cases,
                                                  const v1::Settings& settings) {
  if (cases.empty()) return Failure("the harness lists no case.");
  const std::string suite = Lowercase(settings.suite());
  if (suite != "all") {
    std::set<std::string> suites = {"all"};
    for (const v1::Case& listed : cases) suites.insert(listed.suite());
    std::erase_if(cases,
                  [&](const v1::Case& listed) { return Lowercase(listed.suite()) != suite; });
    if (cases.empty()) {
      const std::vector<std::string> known(suites.begin(), suites.end());
      return BadInput("unknown suite {}.{} The suites are: {}.", Quote(settings.suite()),
                      Suggestion(suite, known), Shorten(Join(known, ", "), 400));
    }
  }
  for (const std::string& glob : settings.cases()) {
    if (std::ranges::any_of(cases, [&](auto& listed) { return Matches(glob, listed); })) continue;
    std::vector<std::string> names(cases.size());
    std::ranges::transform(cases, names.begin(), [](auto& listed) { return listed.name(); });
    return BadInput("no case in suite {} matches {}.{}", Quote(settings.suite()), Quote(glob),
                    Suggestion(glob, names));
  }
  if (!settings.cases().empty()) {
    std::erase_if(cases, [&](const v1::Case& listed) {
      return std::ranges::none_of(settings.cases(),
                                  [&](auto& glob) { return Matches(glob, listed); });
    });
  }
  return cases;
}

}  // namespace bench
