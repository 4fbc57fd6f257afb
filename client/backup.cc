#include "client/backup.h"

#include <fcntl.h>
#include <unistd.h>

#include "backup/bucket.h"
#include "backup/files.h"
#include "backup/sealed_folder.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/unique_fd.h"
#include "base/utc.h"

namespace bench {
namespace {

absl::Status FlushDiskOf(const fs::path& folder) {
  const UniqueFd disk(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  return syncfs(disk.get()) == 0 ? absl::OkStatus() : SystemError("write " + folder.string());
}

absl::StatusOr<BackupBucket> OpenBucket(const BackupSource& source) {
  ASSIGN_OR_RETURN(const StoreAccess access, BackupBucket::AccessTo(source.place, source.options));
  return BackupBucket::Open(access, StopRequested);
}

absl::StatusOr<TemporaryFolder> FolderForDownloads() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  if (error) return SystemError("use the folder that TMPDIR names", error.value());
  return TemporaryFolder::Create(parent);
}

absl::Status CopyBackup(const BackupSource& source, const fs::path& folder) {
  if (source.is_bucket()) {
    ASSIGN_OR_RETURN(BackupBucket bucket, OpenBucket(source));
    ASSIGN_OR_RETURN(const KeptBackup* backup, bucket.catalog().Choose(source.at));
    source.say(fmt::format("Taking the backup of {}.", UtcText(backup->made)));
    return bucket.Fetch(*backup, folder);
  }
  ASSIGN_OR_RETURN(const auto next, OpenBackup(source.place));
  for (stored::FilePiece piece; next(piece);)
    RETURN_IF_ERROR(AppendPiece(folder / piece.name(), piece.data()));
  return absl::OkStatus();
}

// Hands the controller one thing after another, and adds up what it did with them.
class Mending {
 public:
  Mending(Session& session, bool gives_up) : client_(session), gives_up_(gives_up) {}

  absl::Status FromFolder(const fs::path& folder) {
    ASSIGN_OR_RETURN(const NextPiece next, OpenBackup(folder));
    return Send(next, gives_up_);
  }

  absl::Status FromBucket(const BackupSource& source) {
    ASSIGN_OR_RETURN(BackupBucket bucket, OpenBucket(source));
    // Fails if there is none.
    RETURN_IF_ERROR(bucket.catalog().Choose(source.at.value_or(absl::InfiniteFuture())).status());
    RETURN_IF_ERROR(SendCopies(bucket));
    ASSIGN_OR_RETURN(const stored::Storage storage, client_.Storage());
    // For each file that is still lost, the last backup from before that has most of its jobs.
    std::vector<KeptBackup> backups = bucket.catalog().backups;
    std::ranges::reverse(backups);
    std::ranges::stable_partition(backups, [&](const KeptBackup& backup) {
      return backup.index.dataset == storage.dataset();
    });
    std::set<std::string> tried;
    for (const KeptBackup& backup : backups) {
      if (backup.made > source.at.value_or(backup.made) || backup.index.last_job == 0) continue;
      const size_t tried_before = tried.size();
      std::ranges::copy_if(lost_, std::inserter(tried, tried.end()),
                           [&](const std::string& name) { return !backup.Lacks(name); });
      if (tried.size() == tried_before) continue;
      source.say(fmt::format("Looking for lost jobs in the backup of {}.", UtcText(backup.made)));
      ASSIGN_OR_RETURN(const TemporaryFolder staged, FolderForDownloads());
      RETURN_IF_ERROR(bucket.Fetch(backup, staged.path()));
      RETURN_IF_ERROR(FromFolder(staged.path()));
      RETURN_IF_ERROR(FindLost());
    }
    return absl::OkStatus();
  }

  // The controller then also knows of the damage that a disk does silently.
  absl::Status FindLost() {
    ASSIGN_OR_RETURN(const stored::LostFiles lost, client_.LostFiles());
    lost_ = {lost.names().begin(), lost.names().end()};
    return absl::OkStatus();
  }

  absl::StatusOr<stored::MendReceipt> Finish() {
    RETURN_IF_ERROR(Send(nullptr, gives_up_));
    return total_;
  }

 private:
  absl::Status Send(const NextPiece& next, bool gives_up) {
    ASSIGN_OR_RETURN(const stored::MendReceipt receipt, client_.Mend(next, gives_up));
    total_.set_files(total_.files() + receipt.files());
    total_.set_jobs(total_.jobs() + receipt.jobs());
    total_.set_jobs_given_up(total_.jobs_given_up() + receipt.jobs_given_up());
    *total_.mutable_damage() = receipt.damage();
    return absl::OkStatus();
  }

  absl::Status SendCopies(BackupBucket& bucket) {
    ASSIGN_OR_RETURN(const TemporaryFolder staged, FolderForDownloads());
    for (const std::string& name : lost_) RETURN_IF_ERROR(bucket.FetchCopy(name, staged.path()));
    ASSIGN_OR_RETURN(const NextPiece next, OpenFiles(staged.path(), lost_));
    RETURN_IF_ERROR(Send(next, /*gives_up=*/false));
    return FindLost();
  }

  ArchiveClient client_;
  bool gives_up_;
  std::vector<std::string> lost_;
  stored::MendReceipt total_;
};

}  // namespace

absl::StatusOr<SavedBackup> SaveBackup(Session& session, const fs::path& folder,
                                       const std::string& authority) {
  if (std::error_code ignored;
      Exists(folder) && (!IsFolder(folder) || !fs::is_empty(folder, ignored)))
    return BadInput("{} is not empty. Name a new folder.", folder.string());
  // So that the folder is whole, or absent.
  ASSIGN_OR_RETURN(const TemporaryFolder staged, TemporaryFolder::Create(folder.parent_path()));
  SavedBackup saved;
  RETURN_IF_ERROR(ArchiveClient(session).Backup([&](const stored::FilePiece& piece) {
    ASSIGN_OR_RETURN(const fs::path path, PathWithin(staged.path(), piece.name()));
    saved.bytes += std::ssize(piece.data());
    saved.damage.MergeFrom(piece.damage());
    return AppendPiece(path, piece.data());
  }));
  if (!authority.empty()) RETURN_IF_ERROR(WriteFile(staged.path() / "ca.crt", authority));
  RETURN_IF_ERROR(FlushDiskOf(staged.path()));
  RETURN_IF_ERROR(Rename(staged.path(), folder));
  return saved;
}

absl::StatusOr<stored::BackupListing> ListBackups(const BackupSource& source) {
  ASSIGN_OR_RETURN(const BackupBucket bucket, OpenBucket(source));
  return bucket.catalog().Listing();
}

absl::StatusOr<stored::Storage> RestoreBackup(Session& session, const BackupSource& source) {
  std::optional<TemporaryFolder> fetched;
  if (source.is_bucket()) {
    ASSIGN_OR_RETURN(fetched, FolderForDownloads());
    RETURN_IF_ERROR(CopyBackup(source, fetched->path()));
  }
  ASSIGN_OR_RETURN(const NextPiece next,
                   OpenBackup(fetched ? fetched->path() : fs::path(source.place)));
  return ArchiveClient(session).Restore(next);
}

absl::StatusOr<BackupDamage> RecreateInstallation(const BackupSource& source,
                                                  const std::string& passphrase,
                                                  const fs::path& folder) {
  ASSIGN_OR_RETURN(const TemporaryFolder staged, TemporaryFolder::Create(folder));
  RETURN_IF_ERROR(CopyBackup(source, staged.path()));
  const auto sealed = ReadFile(staged.path() / kSealedInstallation, 16 * kMiB);
  if (!sealed.ok()) {
    return BadInput(
        "{} has no CA, since its controller had no `backup:` in controller.yaml. Run `benchctl "
        "init` without --from, and then `benchctl restore`.",
        source.place);
  }
  ASSIGN_OR_RETURN(const BackupIndex index, BackupIndex::Read(staged.path() / kBackupIndex));
  // Now, since the controller would find it only after this command has reported success.
  for (const auto& [name, digest] : index.files)
    RETURN_IF_ERROR(CheckBackupFile(staged.path() / name, name, digest));
  BackupDamage damage(index.damaged_rows.begin(), index.damaged_rows.end());
  for (const std::string& name : index.left_out) {
    if (!Exists(staged.path() / name))
      damage.Add(
          fmt::format("the backup lacks {}, which was damaged when it was made.", Quote(name)));
  }
  RETURN_IF_ERROR(UnsealFolder(*sealed, passphrase, folder));
  RETURN_IF_ERROR(FlushDiskOf(staged.path()));
  RETURN_IF_ERROR(RemoveTree(folder / kBackupToLoad));
  RETURN_IF_ERROR(Rename(staged.path(), folder / kBackupToLoad));
  return damage;
}

absl::StatusOr<stored::MendReceipt> MendArchive(Session& session, const BackupSource& source,
                                                bool gives_up) {
  Mending mending(session, gives_up);
  RETURN_IF_ERROR(mending.FindLost());
  if (!source.place.empty())
    RETURN_IF_ERROR(source.is_bucket() ? mending.FromBucket(source)
                                       : mending.FromFolder(source.place));
  return mending.Finish();
}

}  // namespace bench
