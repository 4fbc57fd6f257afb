#include "controller/history/dependency_drift.h"

#include <absl/time/clock.h>

#include <cmath>

#include "analysis/probe.h"
#include "base/digest.h"
#include "base/text.h"
#include "controller/archive/job_reader.h"
#include "controller/jobs/patches.h"
#include "controller/jobs/warnings.h"
#include "report/archive_report.h"

namespace bench {
namespace {

using v1::history::Watch;

constexpr int kMostKnownChanges = 20;

// Of the base and the candidate, each without its first line: a toolchain can't be had again.
absl::StatusOr<std::array<std::string, 2>> ManifestsOf(const OwnJobs& jobs, int64_t job,
                                                       const Cancelled& cancelled) {
  std::array<std::string, 2> manifests;
  archive::JobReader reader(jobs.dataset, job, cancelled);
  while (true) {
    ASSIGN_OR_RETURN(const std::vector<v1::Event> events, reader.NextResults());
    for (const v1::Event& event : events) {
      if (event.has_selection()) return manifests;
      if (!event.has_build()) continue;
      const std::string& text = event.build().manifest();
      manifests.at(event.build().of_candidate() ? 1 : 0) =
          text.substr(std::min(text.find('\n'), text.size()));
    }
    if (events.empty()) return manifests;
  }
}

// Equal in both directions. Runners that each keep a lock file would otherwise take turns for ever.
std::string KeyOfChange(const std::vector<v1::DependencyDifference>& moves) {
  std::vector<std::string> parts;
  for (const v1::DependencyDifference& move : moves) {
    const auto [one, other] = std::minmax(move.base(), move.candidate());
    parts.insert(parts.end(), {move.name(), one, other});
  }
  return ContentKey(parts);
}

}  // namespace

absl::Status NoteDependencies(const OwnJobs& jobs, const v1::Report& report,
                              const Cancelled& cancelled, Watch& watch) {
  if (report.state() != v1::SUCCEEDED || report.spec().is_unaffected()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto manifests, ManifestsOf(jobs, report.job(), cancelled));
  const std::string before = std::exchange(*watch.mutable_manifest(), manifests[1]);
  const auto moves = CompareManifests(before, manifests[0]);
  auto& known = *watch.mutable_known_dependency_changes();
  if (Trim(before).empty() || moves.empty() || std::ranges::count(known, KeyOfChange(moves)) > 0)
    return absl::OkStatus();
  if (known.size() == kMostKnownChanges) known.erase(known.begin());
  *known.Add() = KeyOfChange(moves);
  Watch::DependencyChange& change = *watch.mutable_dependency_change();
  change.set_commit(report.spec().base().commit());
  change.set_old_manifest(before);
  change.set_new_manifest(manifests[0]);
  return absl::OkStatus();
}

absl::Status PinDependencies(const OwnJobs& jobs, const Watch::DependencyChange& change,
                             const Cancelled& cancelled, v1::JobSpec& spec) {
  const Patcher patcher{jobs.submitter.MirrorFolder(spec), spec.settings(), nullptr, cancelled};
  RETURN_IF_ERROR(patcher.AddManifest(change.old_manifest(), *spec.mutable_base()));
  RETURN_IF_ERROR(patcher.AddManifest(change.new_manifest(), *spec.mutable_candidate()));
  std::vector<std::string> moves;
  for (const auto& move : CompareManifests(change.old_manifest(), change.new_manifest())) {
    moves.push_back(fmt::format("{} {} to {}", move.name(),
                                move.base().empty() ? "none" : move.base(),
                                move.candidate().empty() ? "none" : move.candidate()));
  }
  spec.mutable_candidate()->set_subject(Shorten("New dependencies: " + Join(moves, ", "), 500, 0));
  spec.set_is_of_dependencies(true);
  return absl::OkStatus();
}

std::vector<v1::history::Change> ChangesWithDependencies(const v1::Report& report) {
  std::vector<v1::history::Change> changes;
  for (const v1::CaseReport& judged : report.cases()) {
    for (const auto& [measure, probe] : ProbesOf(judged)) {
      if (probe.verdict() != v1::WORSE && probe.verdict() != v1::BETTER) continue;
      v1::history::Change& change = changes.emplace_back();
      change.set_project(report.spec().project());
      change.set_case_name(judged.name());
      change.set_measure(measure);
      change.set_kind(kDependenciesKind);
      change.set_from_commit(report.spec().base().commit());
      change.set_to_commit(report.spec().base().commit());
      change.set_subject(report.spec().candidate().subject());
      change.set_verdict(probe.verdict());
      if (measure != kFailure) change.set_ratio(std::exp(probe.log_ratio()));
      change.set_job(report.job());
      change.set_found_at(absl::ToUnixMicros(absl::Now()));
    }
  }
  return changes;
}

}  // namespace bench
