#include <sys/stat.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "cli/archive/backup_flags.h"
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
const Option kFromBackup{
    "--from", "BACKUP",
    "Make a lost controller again, from a backup's\nfolder or s3://BUCKET/FOLDER"};
const Option kPassphraseFile{"--passphrase-file", "FILE", "Holds that backup's passphrase"};

// The service runs as the folder's owner, and could not read what root wrote there.
absl::Status BecomeOwnerOf(const fs::path& folder) {
  struct stat facts{};
  if (geteuid() != 0 || stat(folder.c_str(), &facts) != 0 || facts.st_uid == 0)
    return absl::OkStatus();
  if (setegid(facts.st_gid) == 0 && seteuid(facts.st_uid) == 0) return absl::OkStatus();
  return SystemError("act as the owner of " + folder.string());
}

absl::StatusOr<BackupDamage> InitFromBackup(const Arguments& arguments, const fs::path& folder) {
  if (!arguments.Has(kPassphraseFile))
    return BadInput("--from needs --passphrase-file, with the passphrase of the backup.");
  if (arguments.Has(kGrpc) || arguments.Has(kHttp) || arguments.Has(kAdvertise))
    return BadInput("the backup has the addresses. Leave them out, and edit its settings later.");
  ASSIGN_OR_RETURN(const BackupSource source, ReadBackupSource(arguments, kFromBackup));
  ASSIGN_OR_RETURN(const std::string passphrase, ReadSecret(arguments.Text(kPassphraseFile)));
  RETURN_IF_ERROR(BecomeOwnerOf(folder));
  return RecreateInstallation(source, passphrase, folder);
}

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
  RETURN_IF_ERROR(CheckNoInstallation(folder));
  const fs::path shown = arguments.Text(kFolder);
  std::string next;
  std::string closing;
  BackupDamage damage;
  nlohmann::ordered_json fields = {{"controller_config", folder / "controller.yaml"},
                                   {"operator_config", folder / "operator.yaml"}};
  if (arguments.Has(kFromBackup)) {
    ASSIGN_OR_RETURN(damage, InitFromBackup(arguments, folder));
  } else {
    if (arguments.Has(kAt))
      return BadInput("--at chooses a backup. Add --from s3://BUCKET/FOLDER.");
    RETURN_IF_ERROR(BecomeOwnerOf(folder));
    ASSIGN_OR_RETURN(const std::string token, CreateInstallation(folder, addresses, lifetime));
    fields["token"] = token;
    closing =
        "\nThe pages ask for a token as the password. This one is shown only now:\n  " + token;
    next = fmt::format("  benchctl runner add runner-1 --out runner-1 --config {}\n",
                       (shown / "operator.yaml").string());
  }
  const std::string sentence =
      fmt::format("The installation is in {}. Next:\n{}  bench-controller --config {}{}",
                  shown.string(), next, (shown / "controller.yaml").string(), closing);
  RETURN_IF_ERROR(output.Confirm(sentence, fields).status());
  return output.StatusFor(damage);
}

}  // namespace

CliCommand InitCommand() {
  return {{"init",
           "Set up a controller for runners on other machines",
           {kFolder, kGrpc, kHttp, kAdvertise, kLifetime, kFromBackup, kAt, kPassphraseFile,
            kSkipDamaged, kFormat},
           "  benchctl init site --grpc 10.0.0.1:7443\n"
           "  benchctl init site --grpc 0.0.0.0:7443 --advertise bench.example.org:7443\n"
           "  benchctl init site --from s3://bench/backups --passphrase-file passphrase"},
          Init};
}

}  // namespace bench
