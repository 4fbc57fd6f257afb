#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/jobs/result_files.h"
#include "cli/jobs/work_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "client/fixture_folder.h"

namespace bench {
namespace {

using namespace options;

absl::StatusOr<int> RunOneSide(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  RETURN_IF_ERROR(ReadLabel(arguments).status());
  ASSIGN_OR_RETURN(JobRequest request, ReadJobRequest(arguments, v1::RUN));
  v1::Settings& settings = *request.submission.mutable_settings();
  if (!arguments.Has(kSeed)) {
    ASSIGN_OR_RETURN(const auto seed, FixtureFolder(arguments.Text(kFixturesDir), settings).Seed());
    settings.set_seed(seed.value_or(settings.seed()));
  }
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const v1::Report report, session.Run(request));
  absl::StatusOr<int> status = output.Conclude(report);
  if (report.state() == v1::SUCCEEDED)
    RETURN_IF_ERROR(WriteResultFiles(arguments, session, report));
  return status;
}

}  // namespace

CliCommand RunCommand() {
  return {{"run", "Measure one version, into a result file",
           WithQueueOptions(WithWorkOptions({kRef, kSuiteArgument, kSuite, kCase, kScale, kSeed,
                                             kWarmup, kIterations, kFormat, kIncludeMetrics})),
           "  benchctl run pypi:1.5.0 --suite read_scan --label before\n"
           "  DELTA_RS_DIR=~/delta-rs benchctl run --scale sf10 --iters 9"},
          RunOneSide};
}

}  // namespace bench
