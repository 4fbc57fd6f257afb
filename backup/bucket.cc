#include "backup/bucket.h"

#include <fstream>
#include <set>

#include "base/digest.h"
#include "base/json_path.h"
#include "base/json_text.h"
#include "base/text.h"
#include "base/utc.h"

namespace bench {
namespace {

constexpr int kListVersion = 1;
constexpr const char* kListKey = "backups.json";

std::set<std::string> PiecesOf(const nlohmann::json& backups) {
  std::set<std::string> digests;
  for (const nlohmann::json& backup : backups) {
    for (const nlohmann::json& pieces : Member(backup, "files")) {
      for (const nlohmann::json& piece : pieces) digests.insert(TextAt(piece, "sha256"));
    }
  }
  return digests;
}

}  // namespace

absl::StatusOr<StoreAccess> BackupBucket::AccessTo(const std::string& url, StorageOptions options) {
  options.Set("table_root", url);
  if (!TableRoot::Read("s3", options).ok())
    return BadInput("{} is not a place such as s3://BUCKET/FOLDER.", Quote(url));
  return StoreAccess::Read("s3", options);
}

absl::StatusOr<BackupBucket> BackupBucket::Open(const StoreAccess& access,
                                                const Cancelled& cancelled) {
  BackupBucket bucket(access, cancelled);
  const absl::StatusOr<std::string> text = bucket.Ask("GET", kListKey);
  if (absl::IsNotFound(text.status())) return bucket;
  RETURN_IF_ERROR(text.status());
  const nlohmann::json list = ParseJson(*text).value_or(nlohmann::json());
  bucket.backups_ = Member(list, "backups");
  const auto is_digest = [](const std::string& digest) { return IsMadeOf(digest, ""); };
  if (NumberAt(list, "version") == kListVersion && bucket.backups_.is_array() &&
      std::ranges::all_of(PiecesOf(bucket.backups_), is_digest))
    return bucket;
  return Failure("{}/{} is damaged, or from a newer release of Delta Bench. Name another folder.",
                 access.root.url, kListKey);
}

absl::StatusOr<std::string> BackupBucket::Ask(const std::string& method, const std::string& key,
                                              const std::string& body) {
  const Origin& origin = access_.origin;
  const bool has_usual_port = origin.port == (access_.is_plain_http() ? "80" : "443");
  const std::string url = fmt::format("{}://{}{}{}/{}{}", origin.scheme, origin.host,
                                      has_usual_port ? "" : ":" + origin.port, access_.bucket_path,
                                      access_.root.folder, key);
  ASSIGN_OR_RETURN(Response response, client_.Send({method,
                                                    url,
                                                    body,
                                                    {"Content-Type: application/octet-stream",
                                                     "x-amz-content-sha256: " + Sha256(body)},
                                                    access_.signer}));
  if (response.status / 100 == 2) return std::move(response.body);
  const std::string message =
      fmt::format("the store answered {} to {} {}/{}. Check the bucket's name and its keys.",
                  response.status, method, access_.root.url, key);
  return response.status == 404 ? absl::NotFoundError(message) : Failure("{}", message);
}

std::optional<absl::Time> BackupBucket::NewestTime() const {
  return backups_.empty() ? std::nullopt : TimeAt(backups_.back(), "at");
}

absl::Status BackupBucket::FetchNewest(const fs::path& folder) {
  if (backups_.empty()) return BadInput("there is no backup in {}.", access_.root.url);
  for (const auto& [name, pieces] : Member(backups_.back(), "files").items()) {
    ASSIGN_OR_RETURN(const fs::path path, PathWithin(folder, name));
    RETURN_IF_ERROR(MakeFolders(path.parent_path()));
    std::ofstream file(path, std::ios::binary);
    for (const nlohmann::json& piece : pieces) {
      const std::string digest = TextAt(piece, "sha256");
      ASSIGN_OR_RETURN(const std::string data, Ask("GET", "pieces/" + digest));
      if (Sha256(data) != digest)
        return Failure("{}/pieces/{} is damaged.", access_.root.url, digest);
      file << data;
    }
    if (!file.flush()) return SystemError("write " + path.string());
  }
  return absl::OkStatus();
}

absl::Status BackupBucket::Add(const std::string& name, const std::string& data) {
  const std::string digest = Sha256(data);
  next_files_[name].push_back({{"sha256", digest}});
  const absl::Status found = Ask("HEAD", "pieces/" + digest).status();
  return absl::IsNotFound(found) ? Ask("PUT", "pieces/" + digest, data).status() : found;
}

absl::Status BackupBucket::Finish(absl::Time now, size_t keep) {
  const std::set<std::string> earlier = PiecesOf(backups_);
  backups_.push_back({{"at", UtcText(now)}, {"files", std::move(next_files_)}});
  while (backups_.size() > keep) backups_.erase(0);
  const nlohmann::json list = {{"version", kListVersion}, {"backups", backups_}};
  RETURN_IF_ERROR(Ask("PUT", kListKey, list.dump()).status());
  const std::set<std::string> needed = PiecesOf(backups_);
  for (const std::string& digest : earlier) {
    if (!needed.contains(digest)) RETURN_IF_ERROR(Ask("DELETE", "pieces/" + digest).status());
  }
  return absl::OkStatus();
}

}  // namespace bench
