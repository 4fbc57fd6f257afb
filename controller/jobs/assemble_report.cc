#include "controller/jobs/assemble_report.h"

#include <map>

#include "analysis/case_judge.h"
#include "controller/jobs/warnings.h"

namespace bench {
namespace {

struct CaseEvents {
  v1::CaseTrials trials;
  CaseSeries series;
};

void Fold(v1::Event& event, v1::Report& report, v1::CaseList& selection,
          std::map<std::string, CaseEvents>& cases) {
  if (event.has_machine()) *report.mutable_machine() = event.machine();
  if (event.has_build()) *report.add_builds() = std::move(*event.mutable_build());
  if (event.has_fixtures()) *report.mutable_fixtures() = event.fixtures();
  if (event.has_conditions()) *report.mutable_conditions() = event.conditions();
  if (event.has_selection()) selection = std::move(*event.mutable_selection());
  if (event.has_trials()) cases[event.trials().case_name()].trials = event.trials();
  if (event.has_pair()) {
    cases[event.pair().case_name()].series.Add(event.pair());
    if (!report.has_first_pair_seconds()) report.set_first_pair_seconds(event.at_seconds());
  }
}

}  // namespace

v1::Report AssembleReport(Tables& tables, const Job& job) {
  v1::Report report;
  report.set_job(job.id);
  report.set_state(job.state);
  *report.mutable_spec() = job.spec;
  report.set_paired(job.spec.has_candidate());
  report.set_runner(job.runner);
  report.set_submitted_at(
      absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", job.submitted, absl::UTCTimeZone()));

  v1::CaseList selection;
  std::map<std::string, CaseEvents> cases;
  tables.ForEachEvent(job.id, job.attempt, Tables::Events::kResults,
                      [&](v1::Event& event) { Fold(event, report, selection, cases); });

  const Rule rule(job.spec.settings(), selection.cases_size());
  std::vector<std::string> unstable;
  for (const v1::Case& listed : selection.cases()) {
    const CaseEvents& events = cases[listed.name()];
    v1::CaseReport& judged = *report.add_cases();
    if (job.state == v1::SUCCEEDED) {
      judged = JudgeCase(events.trials, events.series, rule);
    } else {
      judged.set_pairs(events.series.pairs());
    }
    judged.set_suite(listed.suite());
    judged.set_name(listed.name());
    judged.set_description(listed.description());
    if (IsUnstable(events.trials.base())) unstable.push_back(listed.name());
  }

  if (report.builds_size() == 2) {
    for (auto& difference :
         CompareManifests(report.builds(0).manifest(), report.builds(1).manifest())) {
      *report.add_dependency_differences() = std::move(difference);
    }
  }
  for (std::string& warning : Warnings(report, rule, unstable))
    report.add_warnings(std::move(warning));
  for (v1::Build& build : *report.mutable_builds()) build.clear_manifest();
  return report;
}

}  // namespace bench
