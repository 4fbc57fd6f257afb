#include "controller/jobs/assemble_report.h"

#include "analysis/attempt_record.h"
#include "base/utc.h"
#include "controller/jobs/warnings.h"

namespace bench {

void CompleteReport(v1::Report& report, const EventSource& next) {
  AttemptRecord record(report);
  for (auto events = next(); !events.empty(); events = next()) {
    for (v1::Event& event : events) record.Add(std::move(event));
  }
  const Unchecked unchecked = record.AddCases();

  if (report.builds_size() == 2) {
    for (auto& difference :
         CompareManifests(report.builds(0).manifest(), report.builds(1).manifest())) {
      *report.add_dependency_differences() = std::move(difference);
    }
  }
  for (std::string& warning : Warnings(report, record.rule(), unchecked))
    report.add_warnings(std::move(warning));
  for (v1::Build& build : *report.mutable_builds()) build.clear_manifest();
}

v1::Report AssembleReport(const Job& job, const v1::JobSpec& spec, const EventSource& next) {
  v1::Report report;
  report.set_job(job.id);
  report.set_state(job.state);
  *report.mutable_spec() = spec;
  report.set_paired(spec.has_candidate());
  if (job.state != v1::QUEUED) report.set_runner(job.runner);
  report.set_submitted_at(UtcTextWithMicroseconds(job.submitted));

  CompleteReport(report, next);
  return report;
}

v1::Report OutlineReport(Tables& tables, const v1::JobStatus& status) {
  v1::Report report;
  report.set_job(status.job());
  report.set_state(status.state());
  *report.mutable_spec() = tables.Spec(status.job());
  report.set_paired(report.spec().has_candidate());
  report.set_submitted_at(status.submitted_at());
  if (status.state() != v1::RUNNING) return report;
  report.set_runner(status.runner());
  report.mutable_progress()->set_phase(status.progress().phase());
  return report;
}

}  // namespace bench
