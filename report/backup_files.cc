#include "report/backup_files.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/json_text.h"

namespace bench {

absl::StatusOr<nlohmann::json> ReadBackupIndex(const fs::path& file) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file, 64 * kMiB));
  return ParseJson(text);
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
