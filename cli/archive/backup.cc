#include "client/backup.h"

#include <nlohmann/json.hpp>

#include "backup/files.h"
#include "cli/archive/backup_flags.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "client/verification.h"
#include "report/archive_report.h"
#include "report/backup_report.h"
#include "report/phrases.h"

namespace bench {
namespace {

using namespace options;

// Not required, since the parser would then take `list` for it.
const Option kBackupFolder{"DIR", "", "A new folder for the backup"};
const Option kBackupToRestore{
    .names = "BACKUP", .help = "A backup's folder, or s3://BUCKET/FOLDER", .kind = kRequired};
const Option kBucket{"BUCKET", "", "s3://BUCKET/FOLDER. Default: the controller's"};

absl::StatusOr<int> Backup(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  if (!arguments.Has(kBackupFolder))
    return BadInput("DIR is required. See `benchctl backup --help`.");
  if (BackupSource{arguments.Text(kBackupFolder)}.is_bucket())
    return BadInput(
        "DIR must be a folder. For backups to a bucket, set `backup:` in controller.yaml.");
  ASSIGN_OR_RETURN(fs::path folder, arguments.Path(kBackupFolder));
  folder = (folder / "").lexically_normal().parent_path();
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  // Nothing else outside the state folder could check the old jobs' signatures.
  const std::string authority =
      UsesSharedController(arguments) ? "" : ReadEmbeddedAuthority().value_or("");
  ASSIGN_OR_RETURN(const SavedBackup saved, SaveBackup(session, folder, authority));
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

absl::StatusOr<stored::BackupListing> FindBackups(const Arguments& arguments) {
  if (arguments.Has(kBucket)) {
    ASSIGN_OR_RETURN(const BackupSource source, ReadBackupSource(arguments, kBucket));
    return ListBackups(source);
  }
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  return ArchiveClient(session).Backups();
}

absl::StatusOr<int> ShowBackups(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const stored::BackupListing listing, FindBackups(arguments));
  return output.Show(LayOutBackups(listing), listing);
}

absl::StatusOr<int> Restore(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const BackupSource source, ReadBackupSource(arguments, kBackupToRestore));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const stored::Storage storage, RestoreBackup(session, source));
  return output.ShowWhatIsWhole(LayOutStorage(storage), storage);
}

}  // namespace

std::vector<CliCommand> BackupCommands() {
  return {{{"backup",
            "Copy the database and the archive, while they are in use",
            {kBackupFolder, kSkipDamaged, kFormat},
            "  benchctl backup /mnt/backups/2026-03-01"},
           Backup},
          {{"backup list",
            "List the backups in a bucket",
            {kBucket, kFormat},
            "  benchctl backup list s3://bench/backups"},
           ShowBackups},
          {{"restore",
            "Fill a new installation from a backup",
            {kBackupToRestore, kAt, kSkipDamaged, kFormat},
            "  benchctl restore /mnt/backups/2026-03-01\n"
            "  DELTA_BENCH_HOME=~/old benchctl restore s3://bench/backups --at 2026-03-01"},
           Restore}};
}

}  // namespace bench
