#include "analysis/rule.h"
#include "base/digest.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/compare.h"
#include "cli/jobs/explain.h"
#include "cli/jobs/job_flags.h"
#include "cli/jobs/variable_flags.h"
#include "cli/options.h"

namespace bench {
namespace {

using namespace options;

const Option kFurtherBudget{"--budget", "TIME",
                            "Stop measuring after this much more. Default:\nthe job's own or that "
                            "of `compare`, the longer"};
const Option kPairsInAll{"--max-pairs", "N",
                         "The most pairs of a case, with the earlier ones.\nDefault: the job's "
                         "own, raised if it was reached"};
const Option kNewMargin{"--margin", "SHARE",
                        "The slowdown or growth that a pass rules out.\nDefault: the job's own"};
const Option kCasesToGoOn{.names = "--case",
                          .value_name = "GLOB",
                          .help = "Add pairs only to these cases; may be repeated",
                          .kind = kRepeated};

absl::StatusOr<v1::ContinueRequest> ReadContinueRequest(const Arguments& arguments) {
  v1::ContinueRequest request;
  ASSIGN_OR_RETURN(const int64_t job, ReadJobId(arguments, kJob));
  request.set_job(job);
  if (arguments.Has(kFurtherBudget)) {
    ASSIGN_OR_RETURN(const double seconds, arguments.Seconds(kFurtherBudget, 0.001));
    request.set_budget_seconds(seconds);
  }
  if (arguments.Has(kPairsInAll)) {
    ASSIGN_OR_RETURN(const int pairs, arguments.Count(kPairsInAll, 1, kMostPairs));
    request.set_max_pairs(pairs);
  }
  if (arguments.Has(kNewMargin)) {
    ASSIGN_OR_RETURN(const double margin, ReadShare(arguments, kNewMargin, kMarginLimit));
    request.set_margin(margin);
  }
  for (const std::string& glob : arguments.List(kCasesToGoOn))
    request.add_cases(PrintableLine(glob));
  const std::string key = PrintableLine(arguments.Text(kSubmissionKey));
  request.set_key(key.empty() ? RandomKey() : key);
  request.set_background(arguments.Has(kBackground));
  return request;
}

absl::StatusOr<int> Continue(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, ReadOutputOfComparison(arguments));
  ASSIGN_OR_RETURN(const v1::ContinueRequest request, ReadContinueRequest(arguments));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const v1::Report earlier, GiveSecretsOfJob(arguments, session, request.job()));
  ASSIGN_OR_RETURN(const int64_t job, session.Continue(request));
  if (!request.has_margin() && !earlier.cases().empty() &&
      std::ranges::none_of(earlier.cases(), CanGoOn)) {
    session.Say(
        fmt::format("Job {} left nothing open that more pairs could settle", earlier.job()));
  }
  return FollowComparison(arguments, output, session, job, request.key());
}

}  // namespace

CliCommand ContinueCommand() {
  std::vector<Option> own = WithSecretOptions(Output::WithOptions(
      {kJob, kFurtherBudget, kPairsInAll, kNewMargin, kCasesToGoOn, kExplain, kWriteResults}));
  return {{"continue", "Add pairs to what a comparison left open",
           WithGroup(std::move(own), "The queue", {kBackground, kSubmissionKey, kDetach}),
           "  benchctl continue 17\n"
           "  benchctl continue 17 --margin 3% --case 'merge_*' --budget 10m --ci"},
          Continue};
}

}  // namespace bench
