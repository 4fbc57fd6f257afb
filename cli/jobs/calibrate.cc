#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/jobs/work_flags.h"
#include "cli/options.h"
#include "cli/output.h"

namespace bench {
namespace {

using namespace options;

absl::StatusOr<int> Calibrate(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const JobRequest request, ReadJobRequest(arguments, v1::CALIBRATE));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const v1::Report report, session.Run(request));
  return output.Conclude(report);
}

}  // namespace

CliCommand CalibrateCommand() {
  return {{"calibrate", "Measure this machine's noise, on one version",
           WithQueueOptions(
               WithWorkOptions({kRef, kSuiteArgument, kSuite, kCase, kScale, kSeed, kNoiseThreshold,
                                kMaxPairs, kBudget, kWarmup, kFormat, kIncludeMetrics})),
           "  benchctl calibrate pypi:1.5.0\n"
           "  benchctl calibrate main read_scan --max-pairs 100"},
          Calibrate};
}

}  // namespace bench
