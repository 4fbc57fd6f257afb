#include "analysis/selection.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace bench {
namespace {

// A name such as `scan[1]` is a glob too, and would match other cases.
bool Matches(const std::string& glob, const v1::Case& listed, const std::set<std::string>& names) {
  return names.contains(glob) ? glob == listed.name()
                              : fnmatch(glob.c_str(), listed.name().c_str(), 0) == 0;
}

absl::Status KeepThoseOfKind(std::vector<v1::Case>& cases, const std::string& suite,
                             v1::JobKind kind) {
  if (kind == v1::LIST) return absl::OkStatus();
  const auto is_in_suite = [&](const v1::Case& listed) {
    return suite == "all" || Lowercase(listed.suite()) == suite;
  };
  const bool had_some = std::ranges::any_of(cases, is_in_suite);
  std::erase_if(cases, [&](const v1::Case& listed) {
    return listed.input_mb().empty() == (kind == v1::MEMORY);
  });
  if (!had_some || std::ranges::any_of(cases, is_in_suite)) return absl::OkStatus();
  if (kind == v1::MEMORY)
    return BadInput("the harness lists no case with input_mb. See docs/projects.md.");
  return BadInput("the suite {} is run by `benchctl memory`.", Quote(suite));
}

// A glob that names no other case can only mean those of a set.
absl::Status DropThoseOfSets(std::vector<v1::Case>& cases, const v1::Settings& settings,
                             const std::set<std::string>& names) {
  std::vector<std::string> globs;
  std::ranges::copy_if(settings.cases(), std::back_inserter(globs), [&](const std::string& glob) {
    return std::ranges::none_of(cases, [&](const v1::Case& listed) {
      return listed.set().empty() && Matches(glob, listed, names);
    });
  });
  const std::string first_set = cases.empty() ? "" : cases[0].set();
  std::erase_if(cases, [&](const v1::Case& listed) {
    return !listed.set().empty() &&
           std::ranges::none_of(globs, [&](auto& glob) { return Matches(glob, listed, names); });
  });
  if (!cases.empty() || first_set.empty() || !globs.empty()) return absl::OkStatus();
  return BadInput("`all` has no case, since each is in a set. Name one, such as {}.",
                  Quote(first_set));
}

}  // namespace

absl::StatusOr<std::vector<v1::Case>> SelectCases(std::vector<v1::Case> cases,
                                                  const v1::Settings& settings, v1::JobKind kind) {
  if (cases.empty()) return Failure("the harness lists no case.");
  std::set<std::string> all_names;
  for (const v1::Case& listed : cases) all_names.insert(listed.name());
  const std::string suite = Lowercase(settings.suite());
  RETURN_IF_ERROR(KeepThoseOfKind(cases, suite, kind));
  if (suite == "all" && kind != v1::LIST)
    RETURN_IF_ERROR(DropThoseOfSets(cases, settings, all_names));
  if (suite != "all") {
    std::set<std::string> suites = SuitesAndSets(cases);
    suites.insert("all");
    std::erase_if(cases, [&](const v1::Case& listed) {
      return Lowercase(listed.suite()) != suite &&
             (listed.set().empty() || Lowercase(listed.set()) != suite);
    });
    if (cases.empty()) {
      const std::vector<std::string> known(suites.begin(), suites.end());
      return BadInput("unknown suite {}.{} The suites are: {}.", Quote(settings.suite()),
                      Suggestion(suite, known), Shorten(Join(known, ", "), 400));
    }
  }
  for (const std::string& glob : settings.cases()) {
    if (std::ranges::any_of(cases, [&](auto& listed) { return Matches(glob, listed, all_names); }))
      continue;
    std::vector<std::string> names(cases.size());
    std::ranges::transform(cases, names.begin(), [](auto& listed) { return listed.name(); });
    return BadInput("no case in suite {} matches {}.{}", Quote(settings.suite()), Quote(glob),
                    Suggestion(glob, names));
  }
  if (!settings.cases().empty()) {
    std::erase_if(cases, [&](const v1::Case& listed) {
      return std::ranges::none_of(settings.cases(),
                                  [&](auto& glob) { return Matches(glob, listed, all_names); });
    });
  }
  return cases;
}

std::set<std::string> SuitesAndSets(std::span<const v1::Case> cases) {
  std::set<std::string> names;
  for (const v1::Case& listed : cases) names.insert({listed.suite(), listed.set()});
  names.erase("");
  return names;
}

// Cases with like names take about as long, and so are dealt out in turn.
std::map<std::string, int> PartsOfCases(std::span<const v1::Case> cases, int parts) {
  std::map<std::string, int> by_name;
  for (const v1::Case& listed : cases) by_name[listed.name()] = 0;
  for (int place = 0; auto& [name, part] : by_name) part = place++ % std::max(parts, 1);
  return by_name;
}

}  // namespace bench
