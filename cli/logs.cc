#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/session.h"
#include "report/json_report.h"

namespace bench {
namespace {

using namespace options;

absl::StatusOr<int> Logs(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const int64_t job, ReadJobId(arguments, kJob));
  ASSIGN_OR_RETURN(Session session, Session::Open());
  ASSIGN_OR_RETURN(const std::string log, session.Log(job));
  RETURN_IF_ERROR(
      Print(output.is_json() ? Dump({{"job", std::to_string(job)}, {"log", log}}) : log));
  return 0;
}

}  // namespace

CliCommand LogsCommand() {
  return {{"logs",
           "Print what a job's builds and harnesses printed",
           {kJob, kFormat},
           "  benchctl logs 17 | less"},
          Logs};
}

}  // namespace bench
