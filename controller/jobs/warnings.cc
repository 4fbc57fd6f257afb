#include "controller/jobs/warnings.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/rule_3.h"
#include "analysis/usage.h"
#include "base/text.h"
#include "base/utc.h"
#include "controller/jobs/checkout.h"
#include "proto/work.h"

namespace bench {
namespace {

constexpr double kNotableSteal = 0.02;
constexpr size_t kNamesInWarning = 5;

std::map<std::string, std::set<std::string>> VersionsByName(const std::string& manifest) {
  std::map<std::string, std::set<std::string>> versions;
  for (const std::string& whole : Split(manifest, '\n')) {
    const std::string_view line = Trim(whole);
    const size_t end = std::min(line.find_first_of(" \t="), line.size());
    const size_t rest = std::min(line.find_first_not_of(" \t=", end), line.size());
    if (line.empty()) continue;
    versions[std::string(line.substr(0, end))].emplace(rest == line.size() ? "present"
                                                                           : line.substr(rest));
  }
  return versions;
}

std::string FirstFew(std::vector<std::string> names) {
  if (names.size() <= kNamesInWarning) return Join(names, ", ");
  const size_t more = names.size() - kNamesInWarning;
  names.resize(kNamesInWarning);
  return fmt::format("{} and {} more", Join(names, ", "), more);
}

bool LooksUnoptimised(const v1::Side& side, const v1::Build& build) {
  const std::string text = side.recipe().build() + "\n" + build.manifest();
  return std::ranges::any_of(
      std::array{" -O0", "unoptimised", "unoptimized", "opt-level=0", "profile=dev",
                 "profile dev\n"},
      [&](const char* sign) { return text.find(sign) != std::string::npos; });
}

void WarnOfBuilds(const v1::Report& report, std::vector<std::string>& warnings) {
  const v1::JobSpec& spec = report.spec();
  for (const v1::Build& build : report.builds()) {
    if (!LooksUnoptimised(build.of_candidate() ? spec.candidate() : spec.base(), build)) continue;
    warnings.emplace_back(
        "The build is unoptimised, so its timings say little about a release. Build with "
        "optimisation.");
    break;
  }
  if (spec.has_candidate() &&
      spec.base().recipe().harness() != spec.candidate().recipe().harness()) {
    warnings.emplace_back(
        "The two sides ran different harnesses, so a change may be the harness's. Compare refs of "
        "one kind.");
  }
  if (spec.kind() == v1::COMPARE && Lowercase(spec.candidate().ref()).starts_with("pr:") &&
      spec.base().commit() == spec.candidate().commit()) {
    warnings.emplace_back(
        "The pull request is already merged, so both sides are one commit. Compare it with a "
        "commit from before it.");
  }
  if (std::ranges::any_of(report.builds(), &v1::Build::has_own_benchmarks)) {
    warnings.emplace_back(
        "The candidate's benchmarks do not build against the base, so each side ran its own. A "
        "change may be in the benchmarks, and not in the code.");
  }
  std::vector<std::string> changes;
  for (const v1::DependencyDifference& change : report.dependency_differences()) {
    const auto shown = [](const std::string& versions) {
      return versions.empty() ? "none" : Shorten(versions, 60);
    };
    changes.push_back(Quote(fmt::format("{} {} to {}", change.name(), shown(change.base()),
                                        shown(change.candidate()))));
  }
  // Otherwise they are what is compared, and the report leads with them.
  if (!changes.empty() && !ComparesDependencies(spec)) {
    warnings.push_back(fmt::format(
        "The dependencies differ, so a change may come from them: {}. The JSON report lists all.",
        FirstFew(changes)));
  }
}

void WarnOfCheckouts(const v1::JobSpec& spec, std::vector<std::string>& warnings) {
  std::set<std::string> submodules;
  std::set<std::string> others;
  for (const v1::Side* side : {&spec.base(), &spec.candidate()}) {
    submodules.insert(side->missing_submodules().begin(), side->missing_submodules().end());
    others.insert(side->left_out().begin(), side->left_out().end());
  }
  if (!submodules.empty()) {
    warnings.push_back(fmt::format("The checkout lacks the submodule {}. {}",
                                   FirstFew({submodules.begin(), submodules.end()}),
                                   kHowToGetSubmodules));
  }
  for (const std::string& clause : others) warnings.push_back("In the checkout, " + clause + ".");
}

void WarnOfResults(const v1::Report& report, std::vector<std::string>& warnings) {
  std::vector<std::string> unchecked;
  std::vector<std::string> one_sided;
  std::map<std::string, std::vector<std::string>> by_change;
  for (const v1::CaseReport& judged : report.cases()) {
    if (judged.is_unchecked()) unchecked.push_back(Quote(judged.name()));
    if (judged.doubt() == v1::CaseReport::ONE_SIDED_RESULTS)
      one_sided.push_back(Quote(judged.name()));
    for (const v1::CaseReport::TraitChange& change : judged.changed_traits()) {
      by_change[fmt::format("{} goes from {} to {}", Quote(change.name()), Quote(change.base()),
                            Quote(change.candidate()))]
          .push_back(Quote(judged.name()));
    }
  }
  for (const auto& [cases, why] :
       {std::pair{&unchecked, "there is no result, and no steady output, to compare"},
        {&one_sided, "only one side gave a result"}}) {
    if (!cases->empty())
      warnings.push_back(
          fmt::format("The results of {} were not checked, because {}.", FirstFew(*cases), why));
  }
  for (size_t told = 0; const auto& [change, cases] : by_change) {
    if (++told > 2 * kNamesInWarning) break;
    warnings.push_back(fmt::format("What {} wrote has changed: {}.", FirstFew(cases), change));
  }
}

void WarnOfVersions(const v1::Report& report, std::vector<std::string>& warnings) {
  std::vector<std::string> cases;
  for (const v1::CaseReport& judged : report.cases()) {
    if (judged.versions_differ() && judged.status() != v1::CaseReport::INCOMPARABLE)
      cases.push_back(Quote(judged.name()));
  }
  if (cases.empty()) return;
  warnings.push_back(fmt::format(
      "The two sides have different versions of {}, so a change may be in the work, not the code.",
      FirstFew(cases)));
}

void WarnOfMachine(const v1::Conditions& conditions, std::vector<std::string>& warnings) {
  if (conditions.swapped_pages() > 0) {
    warnings.push_back(fmt::format(
        "The machine was swapping ({} pages), which distorts time and memory. Free some memory.",
        conditions.swapped_pages()));
  }
  if (conditions.seconds() < kShortestWatchSeconds) return;
  if (conditions.steal_share() >= kNotableSteal) {
    warnings.push_back(fmt::format(
        "CPU steal was {:.0f}%: other virtual machines took this one's time. Use dedicated CPUs.",
        100 * conditions.steal_share()));
  }
  if (WasBusy(conditions)) {
    warnings.push_back(fmt::format(
        "The machine was busy: other programs used {:.1f} CPUs on average. Stop them for tighter "
        "intervals.",
        conditions.other_busy_cpus()));
  }
}

}  // namespace

std::vector<v1::DependencyDifference> CompareManifests(const std::string& base,
                                                       const std::string& candidate) {
  std::map<std::string, v1::DependencyDifference> all;
  for (const auto& [name, versions] : VersionsByName(base)) {
    all[name].set_base(Join({versions.begin(), versions.end()}, ", "));
  }
  for (const auto& [name, versions] : VersionsByName(candidate)) {
    all[name].set_candidate(Join({versions.begin(), versions.end()}, ", "));
  }
  std::vector<v1::DependencyDifference> differences;
  for (auto& [name, difference] : all) {
    difference.set_name(name);
    if (difference.base() != difference.candidate()) differences.push_back(std::move(difference));
  }
  return differences;
}

std::vector<std::string> Warnings(const v1::Report& report) {
  std::vector<std::string> warnings;
  if (report.spec().settings().no_sandbox()) {
    warnings.emplace_back(
        "This job ran with --no-sandbox: the code under test could reach your files and the "
        "network.");
  }
  for (const std::string& incident : report.incidents()) {
    warnings.push_back(fmt::format("The sandbox contained this: {}.", Quote(incident, 500)));
  }
  if (!report.left_in_store().empty()) {
    warnings.push_back(fmt::format(
        "{} could not be removed, and the next job on that store tries again. The log says why.",
        Quote(report.left_in_store(), 500)));
  }
  WarnOfCheckouts(report.spec(), warnings);
  WarnOfBuilds(report, warnings);
  WarnOfVersions(report, warnings);
  WarnOfMachine(report.conditions(), warnings);
  if (const std::string skew = DescribeClockSkew(report.machine().clock_skew_seconds());
      !skew.empty()) {
    warnings.push_back(
        fmt::format("The runner's {}. No timing depends on it, but set it right.", skew));
  }
  WarnOfResults(report, warnings);
  if (report.paired() && report.rule() == kNewestRule &&
      report.spec().settings().max_pairs() < Rule3::kFewestPairs) {
    warnings.push_back(
        fmt::format("No measure gets a verdict in so few pairs. Use --max-pairs {} or more.",
                    Rule3::kFewestPairs));
  }
  return warnings;
}

}  // namespace bench
