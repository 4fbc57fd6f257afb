#include "provisioning/runner_install.h"

#include <absl/time/clock.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/folders.h"
#include "base/pause.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/members.h"
#include "cli/operator_file.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/session.h"

namespace bench {
namespace {

using namespace options;

const Option kHost{
    .names = "HOST", .help = "[USER@]HOST[:PORT], as root or with sudo", .kind = kRequired};
const Option kFrom{"--from", "DIR", "What `runner add` wrote. Default: ./NAME"};
const Option kRunnerName{"--name", "NAME", "For a runner that is not yet added. Default: HOST"};
const Option kPackage{.names = "--package",
                      .value_name = "FILE|DIR",
                      .help = "May be repeated. Default: those of scripts/package",
                      .kind = kRepeated};
const Option kJump{"--jump", "HOST", "Go through this [USER@]HOST[:PORT]"};
const Option kIdentity{"--identity", "FILE", "An SSH key. Default: as ssh has them"};
const Option kKnownHosts{"--known-hosts", "FILE", "Default: ~/.ssh/known_hosts"};
const Option kWait{"--wait", "TIME", "For the runner to report healthy", "1m"};

absl::StatusOr<SshTarget> ReadTarget(const Arguments& arguments, const Option& option) {
  std::optional<SshTarget> target = SshTarget::Parse(arguments.Text(option));
  if (!target) return arguments.Refuse(option, "[USER@]HOST[:PORT], such as root@10.0.0.2");
  target->identity = arguments.Text(kIdentity);
  target->known_hosts = arguments.Text(kKnownHosts);
  return *std::move(target);
}

absl::StatusOr<std::vector<fs::path>> FindPackages(const Arguments& arguments) {
  const std::vector<fs::path> places =
      arguments.Has(kPackage) ? arguments.Paths(kPackage)
                              : std::vector{ProgramFolder().parent_path() / "packages"};
  std::vector<fs::path> packages;
  for (const fs::path& place : places) {
    const size_t before = packages.size();
    std::error_code no_folder;
    for (const fs::path& file : fs::directory_iterator(place, no_folder)) {
      if (file.extension() == ".deb") packages.push_back(file);
    }
    if (no_folder && place.extension() == ".deb" && Exists(place)) packages.push_back(place);
    if (packages.size() > before) continue;
    return BadInput("there is no .deb at {}. Run scripts/package, or pass --package.",
                    place.string());
  }
  std::ranges::sort(packages);
  return packages;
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

// It must be heard anew, since the controller may still remember the agent that was there before.
absl::Status AwaitHealth(Session& session, const std::string& name, double seconds) {
  using Status = v1::RunnerStatus;
  std::optional<std::string> first_seen;
  Status runner;
  for (const Stopwatch waited; !first_seen || waited.Seconds() < seconds;) {
    ASSIGN_OR_RETURN(const v1::RunnerListing listing, session.Runners());
    const auto listed = std::ranges::find(listing.runners(), name, &Status::name);
    runner = listed == listing.runners().end() ? Status() : *listed;
    if (runner.state() == Status::REVOKED) {
      return Failure("the runner {0} is revoked. Run: benchctl runner add {0} --force --out DIR",
                     name);
    }
    if (!first_seen) first_seen = runner.last_seen();
    const bool is_heard = runner.state() != Status::OFFLINE && runner.last_seen() != *first_seen;
    if (is_heard && runner.problem().empty()) return absl::OkStatus();
    RETURN_IF_ERROR(Pause(0.25, StopRequested));
  }
  if (!runner.problem().empty()) {
    return Failure("the runner {} is installed, but unhealthy: {}", name, runner.problem());
  }
  return Failure(
      "the runner {} is installed, but did not reach the controller in {:g} s. See, on its "
      "machine: journalctl -u delta-bench-agent",
      name, seconds);
}

absl::StatusOr<int> Install(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const double seconds, arguments.Seconds(kWait, 1));
  ASSIGN_OR_RETURN(const SshTarget host, ReadTarget(arguments, kHost));
  std::optional<SshTarget> jump;
  if (arguments.Has(kJump)) {
    ASSIGN_OR_RETURN(jump, ReadTarget(arguments, kJump));
  }
  ASSIGN_OR_RETURN(const std::vector<fs::path> packages, FindPackages(arguments));
  ASSIGN_OR_RETURN(const fs::path folder, FindOrAddRunner(arguments, host));
  ASSIGN_OR_RETURN(const std::string pem, ReadFile(folder / "agent.crt", kMiB));
  ASSIGN_OR_RETURN(const Certificate certificate, Certificate::Parse(pem));
  const std::string& name = certificate.identity.name;
  RETURN_IF_ERROR(WithOperatorFile(arguments).status());
  ASSIGN_OR_RETURN(Session session, Session::Open(arguments));
  RETURN_IF_ERROR(session.Runners().status());

  ASSIGN_OR_RETURN(const auto ssh, SshSession::Open(host, jump, StopRequested));
  RETURN_IF_ERROR(
      InstallRunner(*ssh, packages, folder, [](const std::string& step) { Say(step); }));
  Say("Waiting for the runner to report");
  RETURN_IF_ERROR(AwaitHealth(session, name, seconds));
  return output.Confirm(fmt::format("The runner {} is installed and healthy.", name),
                        {{"name", name}, {"host", host.host}, {"folder", folder}});
}

}  // namespace

CliCommand RunnerInstallCommand() {
  return {{"runner install",
           "Put the packages and its credentials on a host, over SSH",
           {kHost, kFrom, kRunnerName, kPackage, kJump, kIdentity, kKnownHosts, kWait, kFormat},
           "  benchctl runner install root@10.0.0.2 --from runner-1\n"
           "  benchctl runner install 10.0.0.3 --name runner-2 --jump bench.example.org"},
          Install};
}

}  // namespace bench
