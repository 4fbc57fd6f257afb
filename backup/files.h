// A backup's files, as both ends of a backup or a restore handle them (docs/operating.md).
#pragma once

#include <iosfwd>

#include "base/files.h"
#include "proto/archive_service.pb.h"

namespace bench {

// The CA and the settings, under a passphrase.
inline constexpr const char* kSealedInstallation = "installation.cms";
// Beside controller.yaml: a backup that the controller loads as it starts.
inline constexpr const char* kBackupToLoad = "backup-to-load";

// Gives the next piece, and false after the last. Whoever takes them names any file that is missing
// or damaged.
using NextPiece = std::function<bool(v1::archive::FilePiece&)>;
absl::StatusOr<NextPiece> OpenFiles(const fs::path& folder, std::vector<std::string> names);
// All files of the backup in that folder.
absl::StatusOr<NextPiece> OpenBackup(const fs::path& folder);
// Bad input unless `file`, which the backup calls `name`, has that digest.
absl::Status CheckBackupFile(const fs::path& file, const std::string& name,
                             const std::string& sha256);
// The next piece, small enough for one message. False if nothing more can be read.
bool ReadPiece(std::istream& file, std::string& data);
absl::Status AppendPiece(const fs::path& file, const std::string& data);

}  // namespace bench
