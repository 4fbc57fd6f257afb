#include <nlohmann/json.hpp>

#include "cli/members.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/session.h"
#include "report/queue_report.h"
#include "security/pki/authority.h"

namespace bench {
namespace {

using namespace options;

const Option kLift{.names = "--lift,--undo", .help = "Let it take jobs again", .kind = kSwitch};

absl::StatusOr<int> List(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(Session session, Session::Open(arguments));
  ASSIGN_OR_RETURN(const v1::RunnerListing listing, session.Runners());
  RETURN_IF_ERROR(Print(RenderRunners(listing, output.render_options())));
  return 0;
}

absl::StatusOr<int> Drain(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  RETURN_IF_ERROR(Authority::CheckName(arguments.Text(kName)));
  v1::DrainRequest request;
  request.set_runner(arguments.Text(kName));
  request.set_lift(arguments.Has(kLift));
  ASSIGN_OR_RETURN(Session session, Session::Open(arguments));
  RETURN_IF_ERROR(session.Drain(request));
  const char* effect =
      request.lift() ? "takes jobs again" : "takes no new job until you pass --lift";
  return output.Confirm(fmt::format("The runner {} {}.", request.runner(), effect),
                        {{"name", request.runner()}, {"drained", !request.lift()}});
}

}  // namespace

std::vector<CliCommand> RunnerCommands() {
  return {{{"runner",
            "Add, install, list, drain or revoke runners",
            {},
            "  benchctl runner list --config site/operator.yaml"}},
          AddCommand(Role::kRunner),
          RunnerInstallCommand(),
          {{"runner list", "Show what each runner is doing", {kFormat}, "  benchctl runner list"},
           List},
          {{"runner drain",
            "Let it finish its job, and give it no other",
            {kName, kLift, kFormat},
            "  benchctl runner drain runner-1\n"
            "  benchctl runner drain runner-1 --lift"},
           Drain},
          RevokeCommand(Role::kRunner)};
}

}  // namespace bench
