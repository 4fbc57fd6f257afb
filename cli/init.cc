#include <absl/time/clock.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/operator_file.h"
#include "cli/options.h"
#include "cli/output.h"
#include "security/pki/authority.h"
#include "security/pki/credentials.h"
#include "security/preflight/machine.h"

namespace bench {
namespace {

using namespace options;

const Option kFolder{
    .names = "DIR", .help = "Where the installation's files go", .kind = kRequired};
const Option kGrpc{"--grpc", "HOST:PORT", "Where runners and operators connect", "127.0.0.1:7443"};
const Option kHttp{"--http", "HOST:PORT", "For monitoring, job pages and the webhook",
                   "127.0.0.1:7480"};

constexpr const char* kFirstOperator = "admin";
constexpr const char* kControllerYaml = R"(version: 1
grpc: "{}"
http: "{}"

# Optional, with their defaults. Paths start at this file's folder. See docs/service.md.
# database: state/bench.db    # Or postgresql://USER:PASSWORD@HOST:PORT/NAME
# max_running_jobs: 1
# max_attempts: 3
# lease: 30s
# Without a list of profile files under the key below, the shipped ones are served.
# projects: [my-project.yaml]
)";

struct Addresses {
  Address grpc;
  Address http;
  Address from_here;
  Address from_elsewhere;
};

absl::StatusOr<Addresses> ReadAddresses(const Arguments& arguments) {
  Addresses read;
  ASSIGN_OR_RETURN(read.grpc, Address::Read(arguments, kGrpc));
  ASSIGN_OR_RETURN(read.http, Address::Read(arguments, kHttp));
  if (read.grpc.Text() == read.http.Text())
    return BadInput("--grpc and --http need different ports.");
  read.from_here = read.from_elsewhere = read.grpc;
  if (read.grpc.IsWildcard()) {
    read.from_here.host = "127.0.0.1";
    read.from_elsewhere.host = DescribeMachine().host();
  }
  if (arguments.Has(kAdvertise)) {
    ASSIGN_OR_RETURN(read.from_elsewhere, Address::Read(arguments, kAdvertise));
  }
  return read;
}

absl::Status WriteInstallation(const fs::path& folder, const Addresses& addresses,
                               absl::Duration lifetime) {
  const absl::Time now = absl::Now();
  ASSIGN_OR_RETURN(
      const Authority authority,
      Authority::Create(folder / "pki", {addresses.from_here.host, addresses.from_elsewhere.host},
                        lifetime, now));
  RETURN_IF_ERROR(
      authority.Enrol({Role::kOperator, kFirstOperator, now}, lifetime, [&](const KeyPair& pair) {
        return Credentials::Write(
            folder / "operator.yaml", addresses.from_here, authority.certificate(), pair,
            fmt::format("authority: pki\nadvertise: \"{}\"\n", addresses.from_elsewhere.Text()));
      }));
  // For its owner alone, since a database's password may go in.
  return WriteFile(folder / "controller.yaml",
                   fmt::format(kControllerYaml, addresses.grpc.Text(), addresses.http.Text()),
                   Readers::kOwner);
}

absl::StatusOr<int> Init(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const fs::path folder, arguments.Path(kFolder));
  ASSIGN_OR_RETURN(const Addresses addresses, ReadAddresses(arguments));
  ASSIGN_OR_RETURN(const absl::Duration lifetime, ReadLifetime(arguments));
  if (Exists(folder) && !IsFolder(folder)) return arguments.Refuse(kFolder, "a folder");
  for (const char* name :
       {"controller.yaml", "operator.yaml", "operator.key", "operator.crt", "ca.crt", "pki"}) {
    if (!Exists(folder / name)) continue;
    return BadInput(
        "{} already exists. Name a new folder: a new CA would lock out the old one's runners.",
        (folder / name).string());
  }
  RETURN_IF_ERROR(WriteInstallation(folder, addresses, lifetime));
  const fs::path shown = arguments.Text(kFolder);
  return output.Confirm(fmt::format("The installation is in {}. Next:\n"
                                    "  benchctl runner add runner-1 --out runner-1 --config {}\n"
                                    "  bench-controller --config {}",
                                    shown.string(), (shown / "operator.yaml").string(),
                                    (shown / "controller.yaml").string()),
                        {{"controller_config", folder / "controller.yaml"},
                         {"operator_config", folder / "operator.yaml"}});
}

}  // namespace

CliCommand InitCommand() {
  return {{"init",
           "Set up a controller for runners on other machines",
           {kFolder, kGrpc, kHttp, kAdvertise, kLifetime, kFormat},
           "  benchctl init site --grpc 10.0.0.1:7443\n"
           "  benchctl init site --grpc 0.0.0.0:7443 --advertise bench.example.org:7443"},
          Init};
}

}  // namespace bench
