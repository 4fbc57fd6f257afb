#include <cstdio>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "report/json_report.h"

namespace bench {
namespace {

using namespace options;

const Option kNoFollow{.names = "--no-follow",
                       .help = "Print what there is, and end; implied by JSON",
                       .kind = kSwitch};

absl::StatusOr<int> Logs(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const int64_t job, ReadJobId(arguments, kJob));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  std::string log;
  if (output.is_json()) {
    RETURN_IF_ERROR(session.Log(job, /*follow=*/false, [&](const std::string& piece) {
      log += piece;
      return absl::OkStatus();
    }));
    RETURN_IF_ERROR(Print(Dump({{"job", std::to_string(job)}, {"log", log}})));
    return 0;
  }
  const absl::Status printed =
      session.Log(job, !arguments.Has(kNoFollow), [](const std::string& piece) {
        RETURN_IF_ERROR(Print(Printable(piece)));
        return std::ferror(stdout) == 0 ? absl::OkStatus()
                                        : absl::AbortedError("the reader has left");
      });
  if (printed.ok() || absl::IsAborted(printed)) return 0;
  return printed;
}

}  // namespace

CliCommand LogsCommand() {
  return {{"logs",
           "Print a job's log, live until the job ends",
           {kJob, kNoFollow, kFormat},
           "  benchctl logs 17\n"
           "  benchctl logs 17 --no-follow | less"},
          Logs};
}

}  // namespace bench
