
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/fleet/members.h"
#include "cli/options.h"
#include "cli/output.h"
#include "security/preflight/machine.h"

namespace bench {
namespace {

using namespace options;

const Option kFolder{
    .names = "DIR", .help = "Where the installation's files go", .kind = kRequired};
const Option kGrpc{"--grpc", "HOST:PORT", "Where runners and operators connect", "127.0.0.1:7443"};
const Option kHttp{"--http", "HOST:PORT", "Where pages, metrics and the webhook are served",
                   "127.0.0.1:7480"};

absl::StatusOr<InstallationAddresses> ReadAddresses(const Arguments& arguments) {
  InstallationAddresses read;
  ASSIGN_OR_RETURN(read.grpc, arguments.HostAndPort(kGrpc));
  ASSIGN_OR_RETURN(read.http, arguments.HostAndPort(kHttp));
  if (read.grpc.Text() == read.http.Text())
    return BadInput("--grpc and --http need different ports.");
  read.from_here = read.from_elsewhere = read.grpc;
  if (read.grpc.IsWildcard()) {
    read.from_here.host = "127.0.0.1";
    read.from_elsewhere.host = DescribeMachine().host();
  }
  if (arguments.Has(kAdvertise)) {
    ASSIGN_OR_RETURN(read.from_elsewhere, arguments.HostAndPort(kAdvertise));
  }
  return read;
}

absl::StatusOr<int> Init(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const fs::path folder, arguments.Path(kFolder));
  ASSIGN_OR_RETURN(const InstallationAddresses addresses, ReadAddresses(arguments));
  ASSIGN_OR_RETURN(const absl::Duration lifetime, ReadLifetime(arguments));
  if (Exists(folder) && !IsFolder(folder)) return arguments.Refuse(kFolder, "a folder");
  RETURN_IF_ERROR(CreateInstallation(folder, addresses, lifetime));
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
