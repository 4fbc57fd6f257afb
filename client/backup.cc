#include "client/backup.h"

#include <fcntl.h>
#include <unistd.h>

#include "backup/bucket.h"
#include "backup/files.h"
#include "backup/sealed_folder.h"
#include "base/signals.h"
#include "base/unique_fd.h"

namespace bench {
namespace {

absl::Status FlushDiskOf(const fs::path& folder) {
  const UniqueFd disk(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  return syncfs(disk.get()) == 0 ? absl::OkStatus() : SystemError("write " + folder.string());
}

absl::Status CopyBackup(const BackupSource& source, const fs::path& folder) {
  if (source.place.find("://") != std::string::npos) {
    ASSIGN_OR_RETURN(const StoreAccess access,
                     BackupBucket::AccessTo(source.place, source.options));
    ASSIGN_OR_RETURN(BackupBucket bucket, BackupBucket::Open(access, StopRequested));
    return bucket.FetchNewest(folder);
  }
  ASSIGN_OR_RETURN(const auto next, OpenBackup(source.place));
  for (stored::FilePiece piece; next(piece);)
    RETURN_IF_ERROR(AppendPiece(folder / piece.name(), piece.data()));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SavedBackup> SaveBackup(Session& session, const fs::path& folder) {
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
  RETURN_IF_ERROR(FlushDiskOf(staged.path()));
  RETURN_IF_ERROR(Rename(staged.path(), folder));
  return saved;
}

absl::StatusOr<stored::Storage> RestoreBackup(Session& session, const fs::path& folder) {
  ASSIGN_OR_RETURN(const auto next, OpenBackup(folder));
  return ArchiveClient(session).Restore(next);
}

absl::Status RecreateInstallation(const BackupSource& source, const fs::path& folder) {
  ASSIGN_OR_RETURN(const TemporaryFolder staged, TemporaryFolder::Create(folder));
  RETURN_IF_ERROR(CopyBackup(source, staged.path()));
  const auto sealed = ReadFile(staged.path() / kSealedInstallation, 16 * kMiB);
  if (!sealed.ok()) {
    return BadInput(
        "{} has no CA, since its controller had no `backup:` in controller.yaml. Run `benchctl "
        "init` without --from, and then `benchctl restore`.",
        source.place);
  }
  RETURN_IF_ERROR(UnsealFolder(*sealed, source.passphrase, folder));
  RETURN_IF_ERROR(FlushDiskOf(staged.path()));
  RETURN_IF_ERROR(RemoveTree(folder / kBackupToLoad));
  return Rename(staged.path(), folder / kBackupToLoad);
}

}  // namespace bench
