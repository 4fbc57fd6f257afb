#include <nlohmann/json.hpp>

#include "analysis/measures.h"
#include "analysis/probe.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/case_listing.h"
#include "cli/jobs/job_flags.h"
#include "cli/jobs/work_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "client/history_client.h"
#include "report/history_report.h"
#include "report/json_report.h"

namespace bench {
namespace {

using namespace options;
using history_record::Bisection;

const Option kGood{
    .names = "GOOD", .help = "A commit or release from before the change", .kind = kRequired};
const Option kBad{.names = "BAD", .help = "A commit or release from after it", .kind = kRequired};
const Option kMeasure{"--measure", "WHAT",
                      "time, memory, failure or a counter's name.\nDefault: what changed most"};
const Option kMarginOfEnds{
    "--margin", "SHARE",
    "The slowdown or growth that \"no difference\" rules out.\nDefault: --noise-threshold"};

absl::StatusOr<JobRequest> ReadEnds(const Arguments& arguments) {
  ASSIGN_OR_RETURN(
      JobRequest request,
      ReadJobRequest(arguments, v1::COMPARE, {arguments.Text(kGood), arguments.Text(kBad)}));
  v1::Submission& submission = request.submission;
  for (const Option* end : {&kGood, &kBad}) {
    if (arguments.Text(*end).empty()) return arguments.Refuse(*end, "a ref");
  }
  submission.set_base_ref(arguments.Text(kGood));
  submission.set_candidate_ref(arguments.Text(kBad));
  return request;
}

absl::Status RequireOneCase(Session& session, JobRequest ends) {
  // BAD may have benchmarks that GOOD lacks.
  ends.submission.mutable_work()->set_benchmarks_ref(
      PrintableLine(ends.submission.candidate_ref()));
  ASSIGN_OR_RETURN(const CaseListing listing,
                   ListCases(session, std::move(ends), /*asks_harness=*/false));
  if (listing.cases.size() == 1) return absl::OkStatus();
  std::vector<std::string> names(listing.cases.size());
  std::ranges::transform(listing.cases, names.begin(),
                         [](const v1::Case& listed) { return listed.name(); });
  return BadInput("name the case to follow, with --case. There are {}: {}.", names.size(),
                  Shorten(Join(names, ", "), 400, 0));
}

std::string ReadMeasureName(const Arguments& arguments) {
  const std::string typed = PrintableLine(arguments.Text(kMeasure));
  std::string word = Lowercase(typed);
  if (word.empty() || word == kFailure) return word;
  return std::ranges::count(ListedMeasures(), word, &Measure::name) > 0 ? word
                                                                        : CostMeasure(typed).name;
}

absl::StatusOr<int> Bisect(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const JobRequest ends, ReadEnds(arguments));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  if (!arguments.Has(kCase)) RETURN_IF_ERROR(RequireOneCase(session, ends));
  const absl::StatusOr<Bisection> ended =
      HistoryClient(session).Bisect(ends, ReadMeasureName(arguments));
  RETURN_IF_ERROR(ended.status());
  RETURN_IF_ERROR(Print(output.is_json()
                            ? Dump(BisectionJson(*ended))
                            : Render(LayOutBisection(*ended), output.render_options())));
  if (ended->stage() == Bisection::CANCELLED) return Failure("the bisection was cancelled.");
  if (ended->stage() != Bisection::FAILED) return 0;
  return ended->is_bad_input() ? BadInput("{}", ended->message()) : Failure("{}", ended->message());
}

}  // namespace

CliCommand BisectCommand() {
  return {
      {"bisect", "Find the commit or release at which a case changed",
       WithQueueOptions(
           WithWorkOptions({kGood, kBad, kSuite, kCase, kMeasure, kScale, kSeed, kNoiseThreshold,
                            kMarginOfEnds, kMaxPairs, kBudget, kFormat})),
       "  benchctl bisect rust-v0.31.1 main --case merge_upsert_10pct\n"
       "  benchctl bisect pypi:1.0.0 pypi:1.5.0 --script issue.py --with pandas\n"
       "  benchctl bisect pypi:1.0.0 pypi:1.5.0 --case metadata_list_partitions --measure time"},
      Bisect};
}

}  // namespace bench
