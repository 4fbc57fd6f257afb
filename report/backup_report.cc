#include "report/backup_report.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/utc.h"

namespace bench {

Document LayOutBackups(const v1::archive::BackupListing& listing) {
  if (listing.backups().empty()) return {"There is no backup there."};
  Section section{.table = {{"Time", "Dataset", "Last job", "Lacks"}, "llrl"}};
  for (const v1::archive::BackupListing::Backup& backup : listing.backups()) {
    std::vector<std::string> lacks;
    if (!backup.left_out().empty()) lacks.push_back(Count(backup.left_out_size(), "file"));
    if (!backup.damage().empty()) lacks.push_back(Count(backup.damage_size(), "row"));
    section.table.rows.push_back({UtcText(absl::FromUnixMicros(backup.made_at())),
                                  Literal(backup.dataset()),
                                  backup.has_last_job() ? std::to_string(backup.last_job()) : "",
                                  lacks.empty() ? "nothing" : Join(lacks, ", ")});
  }
  return {Count(listing.backups_size(), "backup") + ". To take one, pass its time to --at.",
          {std::move(section)}};
}

Document LayOutMending(const v1::archive::MendReceipt& receipt) {
  std::vector<std::string> done;
  if (receipt.files() > 0)
    done.push_back(fmt::format("Put {} back.", Count(receipt.files(), "file")));
  if (receipt.jobs() > 0)
    done.push_back(fmt::format("Wrote {} to new files.", Count(receipt.jobs(), "job")));
  if (receipt.jobs_given_up() > 0)
    done.push_back(fmt::format("Gave up {}.", Count(receipt.jobs_given_up(), "job")));
  done.emplace_back(receipt.damage().empty() ? "The archive is whole." : "Some damage is left.");
  return {Join(done, " ")};
}

}  // namespace bench
