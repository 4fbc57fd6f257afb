#include <fcntl.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "base/text.h"
#include "base/unique_fd.h"
#include "cli/archive_session.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "report/archive_report.h"
#include "report/backup_files.h"

namespace bench {
namespace {

using namespace options;

const Option kFolder{.names = "DIR", .help = "The backup's folder", .kind = kRequired};

absl::StatusOr<fs::path> Within(const fs::path& folder, const fs::path& name) {
  if (name.is_relative() && std::ranges::find(name, "..") == name.end()) return folder / name;
  return BadInput("the backup names {}, which is outside its folder.", Quote(name.string()));
}

absl::StatusOr<int> Backup(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(fs::path folder, arguments.Path(kFolder));
  folder = (folder / "").lexically_normal().parent_path();
  if (std::error_code ignored;
      Exists(folder) && (!IsFolder(folder) || !fs::is_empty(folder, ignored)))
    return BadInput("{} is not empty. Name a new folder.", folder.string());
  // So that the folder is whole, or absent.
  ASSIGN_OR_RETURN(const TemporaryFolder staged, TemporaryFolder::Create(folder.parent_path()));
  ASSIGN_OR_RETURN(ArchiveSession session, ArchiveSession::Open(arguments));
  int64_t bytes = 0;
  RETURN_IF_ERROR(session.Backup([&](const stored::FilePiece& piece) {
    ASSIGN_OR_RETURN(const fs::path path, Within(staged.path(), piece.name()));
    bytes += std::ssize(piece.data());
    return AppendPiece(path, piece.data());
  }));
  const UniqueFd disk(open(staged.path().c_str(), O_RDONLY | O_CLOEXEC));
  if (syncfs(disk.get()) != 0) return SystemError("write " + folder.string());
  RETURN_IF_ERROR(Rename(staged.path(), folder));
  return output.Confirm(fmt::format("The backup is in {}, with {}.", folder.string(), Size(bytes)),
                        {{"folder", folder}, {"bytes", bytes}});
}

absl::StatusOr<int> Restore(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const fs::path folder, arguments.Path(kFolder));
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
  ASSIGN_OR_RETURN(ArchiveSession session, ArchiveSession::Open(arguments));
  ASSIGN_OR_RETURN(const stored::Storage storage, session.Restore(next));
  return output.Show(LayOutStorage(storage), storage);
}

}  // namespace

CliCommand BackupCommand() {
  return {{"backup",
           "Copy the database and the archive, while they are in use",
           {kFolder, kFormat},
           "  benchctl backup /mnt/backups/2026-03-01"},
          Backup};
}

CliCommand RestoreCommand() {
  return {{"restore",
           "Fill a new installation from a backup",
           {kFolder, kFormat},
           "  benchctl restore /mnt/backups/2026-03-01\n"
           "  DELTA_BENCH_HOME=~/restored benchctl restore /mnt/backups/2026-03-01"},
          Restore};
}

}  // namespace bench
