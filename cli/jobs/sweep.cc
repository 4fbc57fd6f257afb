#include "base/digest.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/jobs/work_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "report/html/sweep_page.h"

namespace bench {
namespace {

using namespace options;

const Option kVersions{
    .names = "REF...",
    .help = "Two or more versions, as `compare` takes them.\nEach is compared with the first",
    .kind = kRepeated};
const Option kSweepFormat{"--format", "FORMAT", "text, markdown, json, or html with plots", "text"};

// Stands for a job that was refused, so that the other versions' results are not lost.
v1::Report RefusedJob(const v1::Submission& submission, const absl::Status& why) {
  v1::Report report;
  report.set_state(v1::FAILED);
  report.mutable_spec()->mutable_base()->set_ref(PrintableLine(submission.base_ref()));
  report.mutable_spec()->mutable_candidate()->set_ref(PrintableLine(submission.candidate_ref()));
  report.mutable_ending()->set_message(Printable(Message(why)));
  return report;
}

absl::StatusOr<int> SweepVersions(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments, Format::kHtml));
  const std::vector<std::string> refs = arguments.List(kVersions);
  if (refs.size() < 2 || refs.size() > Sweep::kMostRefs || std::ranges::count(refs, "") > 0)
    return BadInput("name 2 to {} versions, as in: benchctl sweep pypi:1.4.0 pypi:1.5.0 pypi:1.6.0",
                    Sweep::kMostRefs);
  ASSIGN_OR_RETURN(JobRequest common, ReadJobRequest(arguments, v1::COMPARE, refs));
  const std::string& key = common.submission.key();
  common.submission.set_sweep(key.empty() ? RandomKey() : Sha256(key));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));

  std::vector<v1::Report> reports;
  std::vector<std::string> jobs;
  absl::Status first_failure;
  for (size_t i = 1; i < refs.size(); ++i) {
    JobRequest request = common;
    v1::Submission& submission = request.submission;
    submission.set_base_ref(refs[0]);
    submission.set_candidate_ref(refs[i]);
    if (!submission.key().empty()) submission.set_key(fmt::format("{} {}", submission.key(), i));
    // Each job must run the same benchmarks.
    submission.mutable_work()->set_benchmarks_ref(PrintableLine(refs.back()));
    NoteFolderForFileRefs(submission);
    absl::StatusOr<v1::Report> report = session.Run(request);
    if (!report.ok() && (i == 1 || absl::IsCancelled(report.status()))) return report.status();
    first_failure.Update(report.ok() ? RequireSuccess(*report) : report.status());
    if (report.ok()) jobs.push_back(std::to_string(report->job()));
    reports.push_back(report.ok() ? *std::move(report) : RefusedJob(submission, report.status()));
  }

  const Sweep sweep(std::move(reports));
  const bool is_page = output.render_options().format == Format::kHtml;
  RETURN_IF_ERROR(Print(is_page            ? SweepPage(sweep, Links::kNone)
                        : output.is_json() ? sweep.ToJson()
                                           : Render(sweep.LayOut(), output.render_options())));
  if (!is_page)
    session.Say("The pages of `benchctl serve` plot it, at /sweep?jobs=" + Join(jobs, ","));
  const Outcome outcome = sweep.outcome(output.tolerance());
  if (!arguments.Has(kCi) || outcome != Outcome::kRegressed) RETURN_IF_ERROR(first_failure);
  return output.StatusFor(outcome, outcome == Outcome::kRegressed
                                       ? "found a regression"
                                       : "can't pass: a version has open cases");
}

}  // namespace

CliCommand SweepCommand() {
  return {{"sweep", "Compare each REF with the first, in a table",
           WithQueueOptions(WithWorkOptions({kVersions, kSuite, kCase, kScale, kSeed,
                                             kNoiseThreshold, kMargin, kMaxPairs, kBudget, kWarmup,
                                             kSweepFormat, kCi, kMaxRegressions, kMaxUnsettled})),
           "  benchctl sweep pypi:1.3.2 pypi:1.4.0 pypi:1.5.0 --case 'metadata_*'\n"
           "  benchctl sweep pypi:1.4.0 pypi:1.5.0 main --script issue.py --format html"},
          SweepVersions};
}

}  // namespace bench
