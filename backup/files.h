// A backup's files, as both ends of a backup or a restore handle them (docs/operating.md).
#pragma once

#include <iosfwd>
#include <nlohmann/json_fwd.hpp>

#include "base/files.h"
#include "proto/archive_service.pb.h"

namespace bench {

inline constexpr const char* kBackupIndex = "backup.json";
// The CA and the settings, under a passphrase.
inline constexpr const char* kSealedInstallation = "installation.cms";
// Beside controller.yaml: a backup that the controller loads as it starts.
inline constexpr const char* kBackupToLoad = "backup-to-load";

absl::StatusOr<nlohmann::json> ReadBackupIndex(const fs::path& file);
// Gives the pieces of the backup in that folder, and false after the last. Whoever takes them names
// any file that is missing or damaged.
absl::StatusOr<std::function<bool(v1::archive::FilePiece&)>> OpenBackup(const fs::path& folder);
// The next piece, small enough for one message. False if nothing more can be read.
bool ReadPiece(std::istream& file, std::string& data);
absl::Status AppendPiece(const fs::path& file, const std::string& data);

}  // namespace bench
