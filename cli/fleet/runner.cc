#include <nlohmann/json.hpp>

#include "cli/connect.h"
#include "cli/fleet/members.h"
#include "cli/options.h"
#include "cli/output.h"
#include "client/fleet_client.h"
#include "report/queue_report.h"
#include "security/pki/authority.h"

namespace bench {
namespace {

using namespace options;

const Option kLift{.names = "--lift,--undo", .help = "Let it take jobs again", .kind = kSwitch};

absl::StatusOr<int> ListRunners(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const v1::RunnerListing listing, FleetClient(session).Runners());
  RETURN_IF_ERROR(Print(RenderRunners(listing, output.render_options())));
  return 0;
}

absl::StatusOr<int> Drain(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  RETURN_IF_ERROR(Authority::CheckName(arguments.Text(kName)));
  const std::string name = arguments.Text(kName);
  const bool drained = !arguments.Has(kLift);
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  RETURN_IF_ERROR(FleetClient(session).SetDrained(name, drained));
  const char* effect = drained ? "takes no new job until you pass --lift" : "takes jobs again";
  return output.Confirm(fmt::format("The runner {} {}.", name, effect),
                        {{"name", name}, {"drained", drained}});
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
           ListRunners},
          {{"runner drain",
            "Let it finish its job, and give it no other",
            {kName, kLift, kFormat},
            "  benchctl runner drain runner-1\n"
            "  benchctl runner drain runner-1 --lift"},
           Drain},
          RevokeCommand(Role::kRunner)};
}

}  // namespace bench
