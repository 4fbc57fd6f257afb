#include "client/backup.h"

#include <fcntl.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "base/text.h"
#include "base/unique_fd.h"
#include "report/backup_files.h"

namespace bench {
namespace {

absl::StatusOr<fs::path> Within(const fs::path& folder, const fs::path& name) {
  if (name.is_relative() && std::ranges::find(name, "..") == name.end()) return folder / name;
  return BadInput("the backup names {}, which is outside its folder.", Quote(name.string()));
}

}  // namespace

absl::StatusOr<int64_t> SaveBackup(Session& session, const fs::path& folder) {
  if (std::error_code ignored;
      Exists(folder) && (!IsFolder(folder) || !fs::is_empty(folder, ignored)))
    return BadInput("{} is not empty. Name a new folder.", folder.string());
  // So that the folder is whole, or absent.
  ASSIGN_OR_RETURN(const TemporaryFolder staged, TemporaryFolder::Create(folder.parent_path()));
  int64_t bytes = 0;
  RETURN_IF_ERROR(ArchiveClient(session).Backup([&](const stored::FilePiece& piece) {
    ASSIGN_OR_RETURN(const fs::path path, Within(staged.path(), piece.name()));
    bytes += std::ssize(piece.data());
    session.WarnOf(piece.damage());
    return AppendPiece(path, piece.data());
  }));
  const UniqueFd disk(open(staged.path().c_str(), O_RDONLY | O_CLOEXEC));
  if (syncfs(disk.get()) != 0) return SystemError("write " + folder.string());
  RETURN_IF_ERROR(Rename(staged.path(), folder));
  return bytes;
}

absl::StatusOr<stored::Storage> RestoreBackup(Session& session, const fs::path& folder) {
  const auto index = ReadBackupIndex(folder / kBackupIndex);
  if (!index.ok()) {
    return BadInput("{} has no sound {}. Name a folder that `benchctl backup` wrote.",
                    folder.string(), kBackupIndex);
  }
  std::vector<std::string> names = {kBackupIndex};
  for (const auto& listed : Member(*index, "files").items()) {
    RETURN_IF_ERROR(Within(folder, listed.key()).status());
    names.push_back(listed.key());
  }

  // The controller names any file that is missing or damaged.
  std::ifstream file;
  std::string name;
  const auto next = [&](stored::FilePiece& piece) {
    for (; !ReadPiece(file, *piece.mutable_data()); names.pop_back()) {
      if (names.empty()) return false;
      name = names.back();
      file = std::ifstream(folder / name, std::ios::binary);
    }
    piece.set_name(name);
    return true;
  };
  return ArchiveClient(session).Restore(next);
}

}  // namespace bench
