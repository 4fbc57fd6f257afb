#include "provisioning/runner_install.h"

#include <absl/time/clock.h>

#include <nlohmann/json.hpp>

#include "base/signals.h"
#include "base/text.h"
#include "cli/connect.h"
#include "cli/fleet/members.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "client/fleet_client.h"

namespace bench {
namespace {

using namespace options;

const Option kHost{
    .names = "HOST", .help = "[USER@]HOST[:PORT], as root or with sudo", .kind = kRequired};
const Option kFrom{"--from", "DIR", "The folder that `runner add` wrote.\nDefault: ./NAME"};
const Option kRunnerName{"--name", "NAME",
                         "Add the runner under this name, if it is new.\nDefault: HOST"};
const Option kPackage{
    .names = "--package",
    .value_name = "FILE|DIR",
    .help =
        "A .deb file or a folder of them; may be repeated.\nDefault: what scripts/package built",
    .kind = kRepeated};
const Option kRust{
    "--rust", "DIR",
    "Also send this Rust toolchain, if Debian's is\ntoo old for the code to measure"};
const Option kJump{"--jump", "HOST", "Go through this [USER@]HOST[:PORT]"};
const Option kIdentity{"--identity", "FILE",
                       "The SSH key to log in with. Default: those\nthat ssh would try"};
const Option kKnownHosts{"--known-hosts", "FILE",
                         "The host keys to trust.\nDefault: ~/.ssh/known_hosts"};
const Option kWait{"--wait", "TIME", "How long to wait for the runner to report", "1m"};

absl::StatusOr<SshTarget> ReadTarget(const Arguments& arguments, const Option& option) {
  std::optional<SshTarget> target = SshTarget::Parse(arguments.Text(option));
  if (!target) return arguments.Refuse(option, "[USER@]HOST[:PORT], such as root@10.0.0.2");
  target->identity = arguments.Text(kIdentity);
  target->known_hosts = arguments.Text(kKnownHosts);
  return *std::move(target);
}

// The runner's folder, which a first install makes.
absl::StatusOr<fs::path> FindOrAddRunner(const Arguments& arguments, const SshTarget& host) {
  const std::string name = arguments.Has(kRunnerName) ? arguments.Text(kRunnerName) : host.host;
  const fs::path folder = fs::absolute(arguments.Has(kFrom) ? arguments.Text(kFrom) : name);
  if (Exists(folder / "agent.yaml")) return folder;
  if (arguments.Has(kFrom) && !arguments.Has(kRunnerName)) {
    return arguments.Refuse(kFrom, "a folder that `benchctl runner add` wrote");
  }
  const absl::Status added =
      AddMember(arguments, {Role::kRunner, name, absl::Now()}, folder).status();
  if (!added.ok()) {
    return BadInput(
        "there is no {}/agent.yaml, so name the runner's folder with --from. Adding it "
        "anew failed: {}",
        folder.string(), Message(added));
  }
  Say(fmt::format("Added the runner {}. Keep {}, to install it again.", name, folder.string()));
  return folder;
}

absl::StatusOr<int> Install(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const double seconds, arguments.Seconds(kWait, 1));
  ASSIGN_OR_RETURN(const SshTarget host, ReadTarget(arguments, kHost));
  std::optional<SshTarget> jump;
  if (arguments.Has(kJump)) {
    ASSIGN_OR_RETURN(jump, ReadTarget(arguments, kJump));
  }
  ASSIGN_OR_RETURN(const std::vector<fs::path> packages, FindPackages(arguments.Paths(kPackage)));
  ASSIGN_OR_RETURN(const fs::path folder, FindOrAddRunner(arguments, host));
  ASSIGN_OR_RETURN(const std::string pem, ReadFile(folder / "agent.crt", kMiB));
  ASSIGN_OR_RETURN(const Certificate certificate, Certificate::Parse(pem));
  const std::string& name = certificate.identity.name;
  RETURN_IF_ERROR(WithOperatorFile(arguments).status());
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  RETURN_IF_ERROR(FleetClient(session).Runners().status());

  ASSIGN_OR_RETURN(const auto ssh, SshSession::Open(host, jump, StopRequested));
  RETURN_IF_ERROR(InstallRunner(*ssh, packages, folder, arguments.Text(kRust), Say));
  Say("Waiting for the runner to report");
  RETURN_IF_ERROR(FleetClient(session).AwaitHealth(name, seconds));
  return output.Confirm(fmt::format("The runner {} is installed and healthy.", name),
                        {{"name", name}, {"host", host.host}, {"folder", folder}});
}

}  // namespace

CliCommand RunnerInstallCommand() {
  return {
      {"runner install",
       "Put the packages and its credentials on a host, over SSH",
       {kHost, kFrom, kRunnerName, kPackage, kRust, kJump, kIdentity, kKnownHosts, kWait, kFormat},
       "  benchctl runner install root@10.0.0.2 --from runner-1\n"
       "  benchctl runner install 10.0.0.3 --name runner-2 --jump bench.example.org"},
      Install};
}

}  // namespace bench
