#include "cli/archive/backup_flags.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "client/archive_client.h"
#include "report/archive_report.h"
#include "report/backup_report.h"

namespace bench {
namespace {

using namespace options;

const Option kAll{
    .names = "--all", .help = "Archive all results, whatever their age", .kind = kSwitch};
const Option kMendFrom{"BACKUP", "", "A backup's folder, or s3://BUCKET/FOLDER"};
const Option kGiveUp{.names = "--give-up",
                     .help = "Delete the jobs of lost files that the backup\ndoes not have",
                     .kind = kSwitch};

absl::StatusOr<int> Maintain(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const stored::Storage storage,
                   ArchiveClient(session).Maintain(arguments.Has(kAll)));
  return output.ShowWhatIsWhole(LayOutStorage(storage), storage);
}

absl::StatusOr<int> ShowStatus(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const stored::Storage storage, ArchiveClient(session).Storage());
  RETURN_IF_ERROR(output.Show(LayOutStorage(storage), storage).status());
  if (storage.has_problem() && std::ranges::count(storage.damage(), storage.problem()) == 0)
    return Failure("{}", storage.problem());
  return output.StatusFor(storage.damage());
}

absl::StatusOr<int> Audit(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const stored::Findings findings, ArchiveClient(session).Audit());
  RETURN_IF_ERROR(output.Show(LayOutFindings(findings), findings).status());
  if (!findings.problems().empty()) return Failure("the audit failed: {}", findings.problems(0));
  return 0;
}

absl::StatusOr<int> Mend(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const BackupSource source, ReadBackupSource(arguments, kMendFrom));
  // An empty one, as from a variable that is not set, must not give anything up.
  if (source.place.empty() && (arguments.Has(kMendFrom) || !arguments.Has(kGiveUp)))
    return BadInput("name a backup's folder, or s3://BUCKET/FOLDER.");
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const stored::MendReceipt receipt,
                   MendArchive(session, source, arguments.Has(kGiveUp)));
  RETURN_IF_ERROR(output.Show(LayOutMending(receipt), receipt).status());
  if (receipt.damage().empty()) return 0;
  for (const std::string& sentence : receipt.damage()) Say("Warning: " + sentence);
  return Failure(
      "the backup does not have all that is damaged. Try another. Or pass --give-up, which takes "
      "the jobs that it has of each lost file, and deletes the others.");
}

}  // namespace

std::vector<CliCommand> ArchiveCommands() {
  return {{{"archive", "Look after the Parquet archive", {}, "  benchctl archive status"}},
          {{"archive run",
            "Archive, compact and clean up now",
            {kAll, kSkipDamaged, kFormat},
            "  benchctl archive run --all"},
           Maintain},
          {{"archive status",
            "Show its sizes and its maintenance",
            {kSkipDamaged, kFormat},
            "  benchctl archive status --format json"},
           ShowStatus},
          {{"archive audit",
            "Check every file and every result",
            {kFormat},
            "  benchctl archive audit"},
           Audit},
          {{"archive mend",
            "Bring missing or damaged files back from a backup",
            {kMendFrom, kAt, kGiveUp, kFormat},
            "  benchctl archive mend s3://bench/backups"},
           Mend}};
}

}  // namespace bench
