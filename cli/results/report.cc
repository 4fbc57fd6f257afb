#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "report/html/job_page.h"
#include "report/pairs_file.h"
#include "report/result_file.h"

namespace bench {
namespace {

using namespace options;

const Option kSource{
    .names = "SOURCE", .help = "A job's number, PAIRS.jsonl or BASE.json", .kind = kRequired};
const Option kCandidateFile{"CANDIDATE", "", "The result file to compare with BASE.json"};

absl::StatusOr<v1::Report> FindReport(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const v1::Settings settings, ReadSettings(arguments));
  const std::string source = arguments.Text(kSource);
  const absl::StatusOr<int64_t> job = ReadJobId(arguments, kSource);
  if (!job.ok() && !arguments.Has(kCandidateFile)) {
    if (!Exists(source)) return BadInput("{} is neither a job's number nor a file.", Quote(source));
    absl::StatusOr<v1::Report> replayed = ReplayPairsFile(source, settings);
    if (replayed.ok() || !ResultFile::Read(source).ok()) return replayed;
    return BadInput(
        "{} is a result file, and those come in twos: benchctl report BASE.json CANDIDATE.json",
        source);
  }
  if (arguments.Has(kMaxPairs)) return BadInput("--max-pairs applies only to a file of pairs.");
  if (arguments.Has(kCandidateFile)) {
    if (arguments.Has(kMargin))
      return BadInput(
          "result files have no pairs, so they can rule out no --margin. Leave it out.");
    return CompareResultFiles(source, arguments.Text(kCandidateFile), settings.noise_threshold());
  }
  v1::ReportRequest request;
  request.set_job(*job);
  request.set_with_explanations(true);
  if (arguments.HasFlag(kNoiseThreshold)) request.set_noise_threshold(settings.noise_threshold());
  if (settings.has_margin()) request.set_margin(settings.margin());
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  return session.Report(request);
}

// With the samples and the log, if it is a job's.
absl::StatusOr<std::string> Page(const Arguments& arguments, const v1::Report& report) {
  JobFacts facts{report};
  if (report.job() == 0) return JobPage(facts, Links::kNone);
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  facts.read_artifact = std::bind_front(&Session::Artifact, &session);
  ASSIGN_OR_RETURN(facts.pairs, session.Pairs(report.job()));
  RETURN_IF_ERROR(session.Log(report.job(), /*follow=*/false, [&](const std::string& piece) {
    facts.log += piece;
    return absl::OkStatus();
  }));
  return JobPage(facts, Links::kNone);
}

absl::StatusOr<int> Report(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments, Format::kHtml));
  ASSIGN_OR_RETURN(const v1::Report report, FindReport(arguments));
  if (output.render_options().format != Format::kHtml) return output.Conclude(report);
  ASSIGN_OR_RETURN(const std::string page, Page(arguments, report));
  RETURN_IF_ERROR(Print(page));
  return output.StatusFor(report);
}

}  // namespace

CliCommand ReportCommand() {
  return {{"report", "Report on a job, recorded pairs or result files",
           Output::WithOptions({kSource, kCandidateFile, kNoiseThreshold, kMargin, kMaxPairs}),
           "  benchctl report 17 --format markdown\n"
           "  benchctl report 17 --format html >job-17.html\n"
           "  benchctl report pairs.jsonl --noise-threshold 3%\n"
           "  benchctl report results/before/all.json results/after/all.json"},
          Report};
}

}  // namespace bench
