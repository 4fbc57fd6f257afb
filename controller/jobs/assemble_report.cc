#include "controller/jobs/assemble_report.h"

#include "analysis/attempt_record.h"
#include "base/utc.h"
#include "controller/jobs/warnings.h"

namespace bench {

v1::Report AssembleReport(Tables& tables, const Job& job, const v1::JobSpec& spec) {
  v1::Report report;
  report.set_job(job.id);
  report.set_state(job.state);
  *report.mutable_spec() = spec;
  report.set_paired(spec.has_candidate());
  if (job.state != v1::QUEUED) report.set_runner(job.runner);
  report.set_submitted_at(UtcTextWithMicroseconds(job.submitted));

  AttemptRecord record(report);
  // A job that waits for another attempt has left the last one behind.
  for (int64_t done = 0; job.state != v1::QUEUED && done < job.last_sequence;) {
    auto page = tables.EventsAfter(job.id, Tables::Events::kResults, job.attempt, done);
    done = page.empty() ? job.last_sequence : page.back().event.sequence();
    for (StoredEvent& stored : page) record.Add(std::move(stored.event));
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
    for (std::string& notice : tables.Notices(job->id)) report.add_warnings(std::move(notice));
    return absl::OkStatus();
  }));
  return report;
}

}  // namespace bench
