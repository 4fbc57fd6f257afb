#include "controller/archive/gap_commands.h"

#include "base/git.h"
#include "base/text.h"
#include "controller/archive/job_reader.h"
#include "report/archive_report.h"
#include "report/job_commands.h"

namespace bench::archive {
namespace {

constexpr size_t kMostCasesInCommand = 8;

}  // namespace

absl::StatusOr<GapCommands> GapCommands::Read(Dataset& dataset, Snapshot& snapshot,
                                              const Branch& branch,
                                              const std::vector<Track>& tracks,
                                              const v1::ProjectChoice& asked,
                                              const Cancelled& cancelled) {
  ASSIGN_OR_RETURN(
      const int64_t latest,
      snapshot.sql->Number(fmt::format(
          "SELECT coalesce(max(job), 0) FROM {} WHERE project = {} AND kind = 'compare'",
          snapshot.Runs(), SqlText(branch.project))));
  std::set<int64_t> jobs = {tracks.empty() ? latest : tracks[0].job};
  for (const Track& track : tracks) jobs.insert(track.job);
  jobs.erase(0);
  GapCommands commands(branch);
  for (const int64_t job : jobs) {
    const absl::StatusOr<v1::Report> report = JobReader(dataset, job, cancelled).Report();
    if (report.ok()) commands.specs_[job] = report->spec();
  }
  v1::JobSpec& usual = commands.usual_;
  usual.set_project(branch.project);
  if (asked.project().starts_with('/')) usual.set_profile_file(asked.project());
  usual.set_repository(WithoutLogin(asked.repository()));
  usual.mutable_settings()->set_seed(kUsualSeed);
  if (commands.specs_.empty()) return commands;
  const v1::JobSpec& newest = commands.specs_.rbegin()->second;
  usual.set_profile_file(newest.profile_file());
  usual.set_repository(newest.repository());
  usual.mutable_settings()->set_seed(newest.settings().seed());
  usual.mutable_settings()->set_no_sandbox(newest.settings().no_sandbox());
  return commands;
}

std::string GapCommands::For(Chain::Span span, const std::vector<const Track*>& tracks) const {
  const auto command = [&](const v1::JobSpec& spec, const std::string& suite,
                           const std::vector<std::string>& cases) {
    return CommandToCompare(spec, ShortCommit(branch_.commits[span.first].id),
                            ShortCommit(branch_.commits[span.second].id), suite, cases);
  };
  struct Way {
    const v1::JobSpec* spec;
    std::string suite;
    std::vector<std::string> cases;
  };
  std::map<std::string, Way> ways;  // By their command for a whole suite.
  for (const Track* track : tracks) {
    const v1::JobSpec& spec = specs_.contains(track->job) ? specs_.at(track->job) : usual_;
    // A named benchmark, or a set such as `large`, is no part of `all`.
    const std::string& named = spec.settings().suite();
    const bool is_apart =
        !spec.work().suite().empty() || (!named.empty() && named != track->series.suite());
    const std::string suite = is_apart ? named : "all";
    ways.try_emplace(command(spec, suite, {}), Way{&spec, suite})
        .first->second.cases.push_back(track->series.case_name());
  }
  std::vector<std::string> commands;
  commands.reserve(ways.size());
  for (const auto& [whole, way] : ways) {
    commands.push_back(
        way.cases.size() > kMostCasesInCommand ? whole : command(*way.spec, way.suite, way.cases));
  }
  return ways.empty() ? command(usual_, "all", {}) : Join(commands, " && ");
}

}  // namespace bench::archive
