#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "report/phrases.h"

namespace bench {
namespace {

using namespace options;

absl::StatusOr<int> Cancel(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const int64_t job, ReadJobId(arguments, kJob));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const std::string project, ReadProjectFlag(arguments, session));
  ASSIGN_OR_RETURN(const v1::JobStatus status, session.Cancel(job, project));
  const std::string state = Word(status.state());
  const char* verb = status.state() == v1::CANCELLED ? "is" : "had already";
  RETURN_IF_ERROR(Print(output.is_json()
                            ? fmt::format("{{\"job\": \"{}\", \"state\": \"{}\"}}\n", job, state)
                            : fmt::format("Job {} {} {}.\n", job, verb, state)));
  if (status.state() == v1::CANCELLED && !status.candidate_ref().empty()) {
    v1::ReportRequest request;
    request.set_job(job);
    const absl::StatusOr<v1::Report> report = session.Report(request);
    if (report.ok() && report->spec().kind() == v1::COMPARE) {
      session.Say(fmt::format(
          "`benchctl report {0}` has what it measured, and `benchctl continue {0}` goes on.", job));
    }
  }
  return 0;
}

}  // namespace

CliCommand CancelCommand() {
  return {
      {"cancel", "Stop a job that is waiting or running", {kJob, kFormat}, "  benchctl cancel 17"},
      Cancel};
}

}  // namespace bench
