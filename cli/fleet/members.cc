#include "cli/fleet/members.h"

#include <absl/time/clock.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/connect.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "client/fleet_client.h"
#include "flags/credentials.h"
#include "security/pki/authority.h"

namespace bench {
namespace {

using namespace options;

const Option kOut{
    .names = "--out", .value_name = "DIR", .help = "Where its files go", .kind = kRequired};
const Option kReplace{
    .names = "--force", .help = "Make new credentials for a name that has some", .kind = kSwitch};

Role RoleOf(const Arguments& arguments) {
  return arguments.command().starts_with("runner") ? Role::kRunner : Role::kOperator;
}

absl::StatusOr<int> Add(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  const Identity identity{RoleOf(arguments), arguments.Text(kName), absl::Now()};
  const bool is_runner = identity.role == Role::kRunner;
  ASSIGN_OR_RETURN(const fs::path folder, arguments.Path(kOut));
  ASSIGN_OR_RETURN(const fs::path file,
                   AddMember(arguments, identity, folder, {.replaces = arguments.Has(kReplace)}));
  const fs::path shown = arguments.Text(kOut);
  return output.Confirm(
      fmt::format("Added the {} {}. Move {}, which holds its key, to its machine, and run there:\n "
                  " {} --config {}",
                  RoleName(identity.role), identity.name, shown.string(),
                  is_runner ? "bench-agent" : "benchctl queue", (shown / file.filename()).string()),
      {{"name", identity.name}, {"config", file}});
}

absl::StatusOr<int> Revoke(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  RETURN_IF_ERROR(Authority::CheckName(arguments.Text(kName)));
  const std::string name = arguments.Text(kName);
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  RETURN_IF_ERROR(FleetClient(session).Revoke(RoleOf(arguments), name));
  return output.Confirm(fmt::format("The {} {} is revoked.", RoleName(RoleOf(arguments)), name),
                        {{"name", name}, {"state", "revoked"}});
}

}  // namespace

absl::StatusOr<fs::path> AddMember(const Arguments& arguments, const Identity& identity,
                                   const fs::path& folder, const MemberOptions& options) {
  RETURN_IF_ERROR(Authority::CheckName(identity.name));
  Enroller enroller{.say = Say};
  ASSIGN_OR_RETURN(enroller.lifetime, ReadLifetime(arguments));
  ASSIGN_OR_RETURN(const Arguments settings, WithOperatorFile(arguments));
  ASSIGN_OR_RETURN(enroller.controller, settings.Has(kAdvertise) ? settings.HostAndPort(kAdvertise)
                                                                 : ReadControllerAddress(settings));
  if (!settings.Has(kAuthority)) {
    return BadInput(
        "this needs the CA's key. Run it on the controller's machine, with the operator.yaml that "
        "`benchctl init` wrote.");
  }
  enroller.authority_folder = settings.Paths(kAuthority).back();
  return enroller.Add(identity, folder, options);
}

absl::StatusOr<absl::Duration> ReadLifetime(const Arguments& arguments) {
  constexpr int kTenYearsInHours = 87600;
  ASSIGN_OR_RETURN(const double seconds, arguments.Seconds(kLifetime, 2, kTenYearsInHours));
  return absl::Seconds(seconds);
}

CliCommand AddCommand(Role role) {
  const std::string name = RoleName(role);
  return {{name + " add",
           "Make the credentials and settings of a new one",
           {kName, kOut, kAdvertise, kLifetime, kReplace, kFormat},
           fmt::format("  benchctl {0} add {0}-1 --out {0}-1 --config site/operator.yaml", name)},
          Add};
}

CliCommand RevokeCommand(Role role) {
  const std::string name = RoleName(role);
  return {{name + " revoke",
           "Refuse its certificates, from now on",
           {kName, kFormat},
           fmt::format("  benchctl {0} revoke {0}-1", name)},
          Revoke};
}

std::vector<CliCommand> OperatorCommands() {
  return {{{"operator",
            "Add or revoke a user of a shared controller",
            {},
            "  benchctl operator add ci --out ci --config site/operator.yaml"}},
          AddCommand(Role::kOperator),
          RevokeCommand(Role::kOperator)};
}

}  // namespace bench
