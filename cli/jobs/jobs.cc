#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "client/archive_client.h"
#include "report/jobs_report.h"

namespace bench {
namespace {

using namespace options;

const Option kSearchText{"TEXT", "",
                         "Show only the jobs of this branch, pull request,\ncommit, person or "
                         "state. Each word must match"};
const Option kMostJobs{"--limit", "N", "Show only the newest N jobs", "20"};
const Option kBeforeJob{"--before", "JOB", "Show only jobs older than this one", "0"};

absl::StatusOr<int> FindJobs(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  stored::RunsRequest request;
  request.set_with_open(true);
  request.set_text(PrintableLine(Trim(arguments.Text(kSearchText))));
  ASSIGN_OR_RETURN(const int limit, arguments.Count(kMostJobs, 1, 1000));
  request.set_limit(limit);
  ASSIGN_OR_RETURN(const int before, arguments.Count(kBeforeJob, 0, 1'000'000'000));
  request.set_before_job(before);
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(*request.mutable_project(), ReadProjectFlag(arguments, session));
  ASSIGN_OR_RETURN(const stored::RunListing listing, ArchiveClient(session).Runs(request));
  RETURN_IF_ERROR(Print(RenderJobs(listing, request.text(), output.render_options())));
  return output.StatusFor(listing.damage());
}

}  // namespace

CliCommand JobsCommand() {
  return {{"jobs",
           "Find jobs, also those that have ended",
           {kSearchText, kMostJobs, kBeforeJob, kSkipDamaged, kFormat},
           "  benchctl jobs feature/x\n"
           "  benchctl jobs 'pr:123 failed'"},
          FindJobs};
}

}  // namespace bench
