#include "cli/jobs/compare.h"

#include "base/digest.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/explain.h"
#include "cli/jobs/job_flags.h"
#include "cli/jobs/result_files.h"
#include "cli/jobs/work_flags.h"
#include "cli/options.h"
#include "proto/job_state.h"

namespace bench {
namespace {

using namespace options;

absl::StatusOr<int> Compare(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, ReadOutputOfComparison(arguments));
  ASSIGN_OR_RETURN(JobRequest request, ReadJobRequest(arguments, v1::COMPARE));
  if (request.submission.key().empty()) request.submission.set_key(RandomKey());
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const int64_t job, session.Submit(request));
  return FollowComparison(arguments, output, session, job, request.submission.key());
}

}  // namespace

absl::StatusOr<Output> ReadOutputOfComparison(const Arguments& arguments) {
  if (arguments.Has(kDetach) &&
      (arguments.Has(kCi) || arguments.Has(kExplain) || arguments.Has(kWriteResults))) {
    return BadInput(
        "--ci, --explain and --write-results need the result, so they can't go with --detach.");
  }
  return Output::Read(arguments);
}

absl::StatusOr<int> FollowComparison(const Arguments& arguments, const Output& output,
                                     Session& session, int64_t job, const std::string& key) {
  if (arguments.Has(kDetach)) {
    RETURN_IF_ERROR(Print(output.is_json() ? fmt::format("{{\"job\": \"{}\"}}\n", job)
                                           : fmt::format("{}\n", job)));
    return 0;
  }
  const absl::StatusOr<v1::Report> watched = session.WatchOwn(job, key);
  if (absl::IsCancelled(watched.status())) {
    const absl::StatusOr<v1::Report> left = session.LastReport(job);
    if (left.ok() && !IsOpen(left->state()) && !left->cases().empty())
      RETURN_IF_ERROR(Print(Render(*left, output.render_options())));
  }
  RETURN_IF_ERROR(watched.status());
  const v1::Report& report = *watched;
  absl::StatusOr<int> status = arguments.Has(kExplain) ? ConcludeAndExplain(output, session, report)
                                                       : output.Conclude(report);
  if (report.state() == v1::SUCCEEDED &&
      (arguments.Has(kWriteResults) || arguments.Has(kResultsDir))) {
    RETURN_IF_ERROR(WriteResultFiles(arguments, session, report));
  }
  return status;
}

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
