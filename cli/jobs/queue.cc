#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/options.h"
#include "cli/output.h"
#include "report/queue_report.h"

namespace bench {
namespace {

absl::StatusOr<int> ShowQueue(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const v1::QueueListing listing, session.Queue());
  RETURN_IF_ERROR(Print(RenderQueue(listing, output.render_options())));
  return 0;
}

}  // namespace

CliCommand QueueCommand() {
  return {{"queue", "Show the jobs that run or wait", {options::kFormat}, "  benchctl queue"},
          ShowQueue};
}

}  // namespace bench
