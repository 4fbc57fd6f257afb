#include "controller/jobs/assemble_report.h"

#include <map>

#include "analysis/case_judge.h"
#include "base/utc.h"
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
    CaseSeries& series = cases[event.pair().case_name()].series;
    if (series.pairs() < report.spec().settings().max_pairs()) series.Add(event.pair());
    if (!report.has_first_pair_seconds()) report.set_first_pair_seconds(event.at_seconds());
  }
}

}  // namespace

v1::Report AssembleReport(Tables& tables, const Job& job, const v1::JobSpec& spec) {
  v1::Report report;
  report.set_job(job.id);
  report.set_state(job.state);
  *report.mutable_spec() = spec;
  report.set_paired(spec.has_candidate());
  if (job.state != v1::QUEUED) report.set_runner(job.runner);
  report.set_submitted_at(UtcTextWithMicroseconds(job.submitted));

  v1::CaseList selection;
  std::map<std::string, CaseEvents> cases;
  // A job that waits for another attempt has left the last one behind.
  for (int64_t done = 0; job.state != v1::QUEUED && done < job.last_sequence;) {
    auto page = tables.EventsAfter(job.id, Tables::Events::kResults, job.attempt, done);
    done = page.empty() ? job.last_sequence : page.back().event.sequence();
    for (StoredEvent& stored : page) Fold(stored.event, report, selection, cases);
  }

  const Rule rule(spec.settings(), selection.cases_size());
  Unchecked unchecked;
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
    if (IsUnstable(events.trials.base())) unchecked.unstable.push_back(listed.name());
    if (judged.status() == v1::CaseReport::COMPARED &&
        events.trials.base().result_hashes().empty() !=
            events.trials.candidate().result_hashes().empty()) {
      unchecked.one_sided.push_back(listed.name());
    }
  }

  if (report.builds_size() == 2) {
    for (auto& difference :
         CompareManifests(report.builds(0).manifest(), report.builds(1).manifest())) {
      *report.add_dependency_differences() = std::move(difference);
    }
  }
  for (std::string& warning : Warnings(report, rule, unchecked))
    report.add_warnings(std::move(warning));
  for (v1::Build& build : *report.mutable_builds()) build.clear_manifest();
  return report;
}

absl::StatusOr<v1::Report> ReadReport(Store& store, const v1::ReportRequest& request) {
  const bool is_in_range = request.noise_threshold() >= 0 && request.noise_threshold() < 1;
  if (!is_in_range) {
    return BadInput("noise_threshold must be from 0 to below 1.");
  }
  v1::Report report;
  RETURN_IF_ERROR(store.Transact([&](Tables& tables) {
    const std::optional<Job> job = tables.FindJob(request.job());
    if (!job) return NoSuchJob(request.job());
    std::optional<v1::Report> saved = tables.FindReport(job->id);
    report = saved ? *std::move(saved) : AssembleReport(tables, *job, tables.Spec(job->id));
    const double original = report.spec().settings().noise_threshold();
    if (job->state == v1::SUCCEEDED && request.has_noise_threshold() &&
        request.noise_threshold() != original) {
      v1::JobSpec spec = report.spec();
      spec.mutable_settings()->set_noise_threshold(request.noise_threshold());
      report = AssembleReport(tables, *job, spec);
      report.add_warnings(fmt::format(
          "These samples were taken for a threshold of {:g}%. A new comparison may settle more.",
          100 * original));
    }
    return absl::OkStatus();
  }));
  return report;
}

}  // namespace bench
