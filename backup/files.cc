#include "backup/files.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/json_text.h"

namespace bench {

absl::StatusOr<nlohmann::json> ReadBackupIndex(const fs::path& file) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file, 64 * kMiB));
  return ParseJson(text);
}

absl::StatusOr<std::function<bool(v1::archive::FilePiece&)>> OpenBackup(const fs::path& folder) {
  const auto index = ReadBackupIndex(folder / kBackupIndex);
  if (!index.ok()) {
    return BadInput("{} has no sound {}. Name a folder that `benchctl backup` wrote.",
                    folder.string(), kBackupIndex);
  }
  std::vector<std::string> names = {kBackupIndex};
  for (const auto& listed : Member(*index, "files").items()) {
    RETURN_IF_ERROR(PathWithin(folder, listed.key()).status());
    names.push_back(listed.key());
  }
  return [folder, names, name = std::string(),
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
