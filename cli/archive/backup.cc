#include "client/backup.h"

#include <nlohmann/json.hpp>

#include "backup/files.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "report/archive_report.h"

namespace bench {
namespace {

using namespace options;

const Option kBackupFolder{.names = "DIR", .help = "The backup's folder", .kind = kRequired};

absl::StatusOr<int> Backup(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(fs::path folder, arguments.Path(kBackupFolder));
  folder = (folder / "").lexically_normal().parent_path();
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const SavedBackup saved, SaveBackup(session, folder));
  if (UsesSharedController(arguments) && !Exists(folder / kSealedInstallation)) {
    Say("It has no CA, so a new controller would know none of the runners. To add it, give "
        "controller.yaml a `backup:` section with a passphrase_file.");
  }
  const std::vector damage(saved.damage.begin(), saved.damage.end());
  RETURN_IF_ERROR(
      output
          .Confirm(fmt::format("The backup is in {}, with {}.", folder.string(), Size(saved.bytes)),
                   {{"folder", folder}, {"bytes", saved.bytes}, {"damage", damage}})
          .status());
  return output.StatusFor(saved.damage);
}

absl::StatusOr<int> Restore(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const fs::path folder, arguments.Path(kBackupFolder));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const stored::Storage storage, RestoreBackup(session, folder));
  return output.ShowWhatIsWhole(LayOutStorage(storage), storage);
}

}  // namespace

CliCommand BackupCommand() {
  return {{"backup",
           "Copy the database and the archive, while they are in use",
           {kBackupFolder, kSkipDamaged, kFormat},
           "  benchctl backup /mnt/backups/2026-03-01"},
          Backup};
}

CliCommand RestoreCommand() {
  return {{"restore",
           "Fill a new installation from a backup",
           {kBackupFolder, kSkipDamaged, kFormat},
           "  benchctl restore /mnt/backups/2026-03-01\n"
           "  DELTA_BENCH_HOME=~/restored benchctl restore /mnt/backups/2026-03-01"},
          Restore};
}

}  // namespace bench
