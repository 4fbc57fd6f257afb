#include "backup/files.h"

#include <fstream>

#include "backup/index.h"
#include "base/digest.h"
#include "base/text.h"

namespace bench {

absl::StatusOr<NextPiece> OpenBackup(const fs::path& folder) {
  if (!Exists(folder / kBackupIndex)) {
    return BadInput("{} has no {}. Name a folder that `benchctl backup` wrote.", folder.string(),
                    kBackupIndex);
  }
  ASSIGN_OR_RETURN(const BackupIndex index, BackupIndex::Read(folder / kBackupIndex));
  // Another backup may have given it those that it lacked.
  std::vector<std::string> names = index.left_out;
  names.emplace_back(kBackupIndex);
  for (const auto& [name, digest] : index.files) names.push_back(name);
  return OpenFiles(folder, std::move(names));
}

absl::StatusOr<NextPiece> OpenFiles(const fs::path& folder, std::vector<std::string> names) {
  for (const std::string& name : names) RETURN_IF_ERROR(PathWithin(folder, name).status());
  return [folder, names = std::move(names), name = std::string(),
          file = std::make_shared<std::ifstream>()](v1::archive::FilePiece& piece) mutable {
    for (; !ReadPiece(*file, *piece.mutable_data()); names.pop_back()) {
      if (names.empty()) return false;
      name = names.back();
      *file = std::ifstream(folder / name, std::ios::binary);
    }
    piece.set_name(name);
    return true;
  };
}

absl::Status CheckBackupFile(const fs::path& file, const std::string& name,
                             const std::string& sha256) {
  if (const auto digest = Sha256OfFile(file); digest.ok() && *digest == sha256)
    return absl::OkStatus();
  return BadInput("the backup's file {} is missing or damaged. Use another backup.", Quote(name));
}

bool ReadPiece(std::istream& file, std::string& data) {
  data.resize(kMiB);
  data.resize(file.read(data.data(), kMiB).gcount());
  return !data.empty();
}

absl::Status AppendPiece(const fs::path& file, const std::string& data) {
  RETURN_IF_ERROR(MakeFolders(file.parent_path()));
  std::ofstream stream(file, std::ios::binary | std::ios::app);
  return stream << data << std::flush ? absl::OkStatus() : SystemError("write " + file.string());
}

}  // namespace bench
