#include "cli/members.h"

#include <absl/time/clock.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/operator_file.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "security/pki/authority.h"
#include "security/pki/credentials.h"

namespace bench {
namespace {

using namespace options;

const Option kOut{
    .names = "--out", .value_name = "DIR", .help = "Where its files go", .kind = kRequired};
const Option kReplace{
    .names = "--force", .help = "Make new credentials for a name that has some", .kind = kSwitch};

constexpr const char* kOptionalAgentKeys = R"(
# Optional. See docs/service.md.
# cache_dir: /var/cache/delta-bench
# min_free_disk_gb: 5

# For a runner that takes strangers' code. See docs/runners.md.
# enforce_run_mode: true
# require_no_public_ipv4: true
# require_egress_policy: true
# expected_egress_sha256: what `nft -s list ruleset | sha256sum` prints there
# proxy: http://10.0.0.1:8888
# cpus: 2-3
)";

Role RoleOf(const Arguments& arguments) {
  return arguments.command().starts_with("runner") ? Role::kRunner : Role::kOperator;
}

absl::StatusOr<Authority> OpenAuthority(const Arguments& settings) {
  if (!settings.Has(kAuthority)) {
    return BadInput(
        "this needs the CA's key. Run it on the controller's machine, with the operator.yaml that "
        "`benchctl init` wrote.");
  }
  return Authority::Open(settings.Paths(kAuthority).back());
}

absl::Status RefuseRepeat(const Authority& authority, const Identity& identity,
                          const fs::path& file) {
  if (authority.Find(identity.role, identity.name)) {
    return BadInput(
        "the {} {} already exists. Choose another name, revoke it first, or pass --force.",
        RoleName(identity.role), Quote(identity.name));
  }
  if (Exists(file))
    return BadInput("{} already exists. Choose another --out, or pass --force.", file.string());
  return absl::OkStatus();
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
  v1::RevokeRequest request;
  request.set_name(arguments.Text(kName));
  request.set_of_operator(RoleOf(arguments) == Role::kOperator);
  ASSIGN_OR_RETURN(Session session, Session::Open(arguments));
  RETURN_IF_ERROR(session.Revoke(request));
  return output.Confirm(
      fmt::format("The {} {} is revoked.", RoleName(RoleOf(arguments)), request.name()),
      {{"name", request.name()}, {"state", "revoked"}});
}

}  // namespace

absl::StatusOr<fs::path> AddMember(const Arguments& arguments, const Identity& identity,
                                   const fs::path& folder, const MemberOptions& options) {
  const bool is_runner = identity.role == Role::kRunner;
  RETURN_IF_ERROR(Authority::CheckName(identity.name));
  ASSIGN_OR_RETURN(const absl::Duration lifetime, ReadLifetime(arguments));
  ASSIGN_OR_RETURN(const Arguments settings, WithOperatorFile(arguments));
  ASSIGN_OR_RETURN(const Address address, settings.Has(kAdvertise)
                                              ? Address::Read(settings, kAdvertise)
                                              : Credentials::ReadAddress(settings));
  ASSIGN_OR_RETURN(const Authority authority, OpenAuthority(settings));
  const fs::path file = folder / (is_runner ? "agent.yaml" : "operator.yaml");
  if (!options.replaces) RETURN_IF_ERROR(RefuseRepeat(authority, identity, file));

  if (Exists(file)) {
    Say(fmt::format("{} stays as it is. Check that it has `controller: {}`.", file.string(),
                    address.Text()));
  }
  RETURN_IF_ERROR(authority.Enrol(identity, lifetime, [&](const KeyPair& pair) {
    return Credentials::Write(file, address, authority.certificate(), pair,
                              is_runner ? options.agent_settings + kOptionalAgentKeys : "");
  }));
  return file;
}

CliCommand AddCommand(Role role) {
  const std::string name = RoleName(role);
  return {{name + " add",
           "Make its credentials and settings",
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
