// backup.json, which lists a backup's files.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <vector>

#include "base/files.h"

namespace bench {

inline constexpr const char* kBackupIndex = "backup.json";

struct BackupIndex {
  // Bad input if it is damaged, or from a newer release.
  static absl::StatusOr<BackupIndex> Parse(std::string_view text);
  static absl::StatusOr<BackupIndex> Read(const fs::path& file);
  // Takes what it finds, and checks nothing.
  static BackupIndex FromJson(const nlohmann::json& object);

  nlohmann::json ToJson() const;
  std::string Text() const;

  std::string dataset;
  std::optional<int64_t> last_job;           // Version 1 has neither this nor `damaged_rows`.
  std::map<std::string, std::string> files;  // Their digests, by name.
  std::vector<std::string> left_out;         // The files that were damaged when it was made.
  std::vector<std::string> damaged_rows;     // A sentence for each.
};

// The two lists, of a backup's files and of a bucket's backups, have a version and a checksum.
nlohmann::json SealList(nlohmann::json list);
// DataLoss if it is damaged, and bad input if it is from a newer release. `name` is for the error.
absl::StatusOr<nlohmann::json> OpenList(std::string_view text, const std::string& name);

// What stays of a file's name when a restore gives the archive another dataset id.
std::string WithoutDataset(const std::string& name);

}  // namespace bench
