#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/explain.h"
#include "cli/jobs/job_flags.h"
#include "cli/jobs/result_files.h"
#include "cli/jobs/work_flags.h"
#include "cli/options.h"
#include "cli/output.h"

namespace bench {
namespace {

using namespace options;

absl::StatusOr<int> Compare(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const JobRequest request, ReadJobRequest(arguments, v1::COMPARE));
  const bool detach = arguments.Has(kDetach);
  if (detach && (arguments.Has(kCi) || arguments.Has(kExplain) || arguments.Has(kWriteResults))) {
    return BadInput(
        "--ci, --explain and --write-results need the result, so they can't go with --detach.");
  }
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  if (detach) {
    ASSIGN_OR_RETURN(const int64_t job, session.Submit(request));
    RETURN_IF_ERROR(Print(output.is_json() ? fmt::format("{{\"job\": \"{}\"}}\n", job)
                                           : fmt::format("{}\n", job)));
    return 0;
  }
  ASSIGN_OR_RETURN(const v1::Report report, session.Run(request));
  absl::StatusOr<int> status = arguments.Has(kExplain) ? ConcludeAndExplain(output, session, report)
                                                       : output.Conclude(report);
  if (report.state() == v1::SUCCEEDED &&
      (arguments.Has(kWriteResults) || arguments.Has(kResultsDir))) {
    RETURN_IF_ERROR(WriteResultFiles(arguments, session, report));
  }
  return status;
}

}  // namespace

CliCommand CompareCommand() {
  std::vector<Option> own = WithWorkOptions(Output::WithOptions(
      {kBase, kCandidate, kSuiteArgument, kCase, kExplain, kBudget, kMargin, kAffected}));
  own = WithGroup(std::move(own), "Measuring",
                  {kSuite, kScale, kSeed, kNoiseThreshold, kMaxPairs, kWarmup, kWriteResults});
  return {{"compare", "Build two versions, measure them, and report",
           WithGroup(WithQueueOptions(std::move(own)), "The queue", {kRunners, kDetach}),
           "  benchctl compare pypi:1.5.0 pypi:1.5.1 --explain\n"
           "  benchctl compare pypi:1.5.0 pypi:1.6.0 --script issue.py --with pandas\n"
           "  benchctl compare main pr:123 merge_dml --affected --ci --format markdown\n"
           "  benchctl compare main . --repo ~/delta-rs --case 'read_*' --scale sf10"},
          Compare};
}

}  // namespace bench
