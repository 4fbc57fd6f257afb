#include "backup/index.h"

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/json_path.h"
#include "base/json_text.h"

namespace bench {
namespace {

using nlohmann::json;

constexpr int kListVersion = 2;

std::vector<std::string> TextsAt(const json& object, std::string_view key) {
  std::vector<std::string> texts;
  for (const json& text : Member(object, key)) texts.push_back(TextAt(text, ""));
  return texts;
}

// Of the content, so white space and the order of keys make no difference.
std::string ChecksumOf(json list) {
  list.erase("checksum");
  return Sha256(list.dump());
}

}  // namespace

json SealList(json list) {
  list["version"] = kListVersion;
  const std::string checksum = ChecksumOf(list);
  list["checksum"] = checksum;
  return list;
}

absl::StatusOr<json> OpenList(std::string_view text, const std::string& name) {
  json list = ParseJson(text).value_or(json());
  const int64_t version = NumberAt(list, "version");
  const bool has_no_checksum = version == 1 && !list.contains("checksum");
  if (!has_no_checksum && (version < 1 || TextAt(list, "checksum") != ChecksumOf(list)))
    return absl::DataLossError(name + " is damaged, or from a newer release of Delta Bench.");
  if (version > kListVersion)
    return BadInput("{} is from a newer release. Upgrade Delta Bench.", name);
  return list;
}

absl::StatusOr<BackupIndex> BackupIndex::Parse(std::string_view text) {
  const absl::StatusOr<json> list = OpenList(text, kBackupIndex);
  if (!list.ok()) return BadInput("the backup's {}", Message(list.status()));
  return FromJson(*list);
}

absl::StatusOr<BackupIndex> BackupIndex::Read(const fs::path& file) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file, 64 * kMiB));
  return Parse(text);
}

BackupIndex BackupIndex::FromJson(const json& object) {
  BackupIndex index{.dataset = TextAt(object, "dataset"),
                    .left_out = TextsAt(object, "left_out"),
                    .damaged_rows = TextsAt(object, "damaged_rows")};
  if (object.contains("last_job")) index.last_job = NumberAt(object, "last_job");
  for (const auto& [name, digest] : Member(object, "files").items())
    index.files[name] = TextAt(digest, "");
  return index;
}

json BackupIndex::ToJson() const {
  json object = {{"dataset", dataset},
                 {"files", files},
                 {"left_out", left_out},
                 {"damaged_rows", damaged_rows}};
  if (last_job) object["last_job"] = *last_job;
  return object;
}

std::string BackupIndex::Text() const { return SealList(ToJson()).dump(2) + "\n"; }

std::string WithoutDataset(const std::string& name) {
  const size_t slash = name.rfind('/');
  const size_t dash = name.rfind('-');
  if (slash == std::string::npos || dash == std::string::npos || dash < slash) return name;
  return name.substr(0, slash + 1) + name.substr(dash + 1);
}

}  // namespace bench
