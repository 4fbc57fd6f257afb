// A backup's files, as both ends of a backup or a restore handle them (docs/archive.md).
#pragma once

#include <iosfwd>
#include <nlohmann/json_fwd.hpp>

#include "base/files.h"

namespace bench {

inline constexpr const char* kBackupIndex = "backup.json";

absl::StatusOr<nlohmann::json> ReadBackupIndex(const fs::path& file);
// The next piece, small enough for one message. False if nothing more can be read.
bool ReadPiece(std::istream& file, std::string& data);
absl::Status AppendPiece(const fs::path& file, const std::string& data);

}  // namespace bench
