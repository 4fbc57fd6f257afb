#include "backup/bucket.h"

#include <array>

#include "backup/files.h"
#include "base/digest.h"
#include "base/text.h"

namespace bench {
namespace {

// No piece can be found without the catalog, so it is there twice.
constexpr std::array kCatalogKeys = {"backups.json", "backups-copy.json"};

// Such as "AccessDenied". The rest of the answer may quote a credential.
std::string ErrorCodeOf(const std::string& body) {
  constexpr std::string_view kStart = "<Code>";
  const size_t tag = body.find(kStart);
  if (tag == std::string::npos) return "";
  const size_t start = tag + kStart.size();
  const std::string code = body.substr(start, std::min<size_t>(body.find('<', start) - start, 80));
  return IsMadeOf(code, ".") ? code : "";
}

const char* MendFor(const std::string& method, long status, const std::string& code) {
  if (code.find("Token") != std::string::npos)
    return "Give a current AWS_SESSION_TOKEN, with the keys that belong to it.";
  if (code == "InvalidAccessKeyId")
    return "Check AWS_ACCESS_KEY_ID. A temporary key also needs its AWS_SESSION_TOKEN.";
  // The answer to HEAD has no body.
  if (status != 403 || (code != "AccessDenied" && !code.empty()))
    return "Check the bucket's name, its region and its keys.";
  if (method == "PUT") return "The key needs the right s3:PutObject.";
  if (method == "DELETE") return "The key needs the right s3:DeleteObject.";
  return "The key needs the rights s3:GetObject and s3:ListBucket. Without the second, S3 refuses "
         "to say that an object is not there yet.";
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
  RETURN_IF_ERROR(bucket.ReadCatalog());
  return bucket;
}

absl::StatusOr<Response> BackupBucket::Ask(const std::string& method, const std::string& key,
                                           const std::string& body) {
  const Origin& origin = access_.origin;
  const bool has_usual_port = origin.port == (access_.is_plain_http() ? "80" : "443");
  const std::string url = fmt::format("{}://{}{}{}/{}{}", origin.scheme, origin.host,
                                      has_usual_port ? "" : ":" + origin.port, access_.bucket_path,
                                      access_.root.folder, key);
  std::vector<std::string> headers = {"Content-Type: application/octet-stream",
                                      "x-amz-content-sha256: " + Sha256(body)};
  const std::string token =
      access_.options.Find({"aws_session_token", "aws_token", "session_token", "token"});
  if (!token.empty()) headers.push_back("x-amz-security-token: " + token);
  ASSIGN_OR_RETURN(Response response, client_.Send({method, url, body, headers, access_.signer}));
  if (response.status / 100 == 2) return response;
  const std::string code = ErrorCodeOf(response.body);
  const std::string message = fmt::format(
      "the store answered {}{}{} to {} {}/{}. {}", response.status, code.empty() ? "" : " ", code,
      method, access_.root.url, key, MendFor(method, response.status, code));
  const bool is_absent = response.status == 404 && code != "NoSuchBucket";
  return is_absent ? absl::NotFoundError(message) : Failure("{}", message);
}

absl::StatusOr<BackupCatalog> BackupBucket::ReadCatalogAt(const std::string& key) {
  ASSIGN_OR_RETURN(const Response response, Ask("GET", key));
  return BackupCatalog::Parse(response.body, access_.root.url + "/" + key);
}

absl::Status BackupBucket::ReadCatalog() {
  absl::Status damage;
  for (const char* key : kCatalogKeys) {
    absl::StatusOr<BackupCatalog> read = ReadCatalogAt(key);
    if (absl::IsDataLoss(read.status())) damage.Update(read.status());
    if (absl::IsDataLoss(read.status()) || absl::IsNotFound(read.status())) continue;
    ASSIGN_OR_RETURN(catalog_, std::move(read));
    for (KeptBackup& backup : catalog_.backups) {
      if (!backup.index.dataset.empty()) continue;
      // Version 1 lists only pieces. A backup whose dataset stays unknown is never removed.
      if (absl::Status fetched = FetchIndex(backup); !absl::IsDataLoss(fetched))
        RETURN_IF_ERROR(fetched);
    }
    return absl::OkStatus();
  }
  return damage.ok() ? damage : Failure("{} Put it back, or name another folder.", Message(damage));
}

absl::StatusOr<std::string> BackupBucket::FetchPiece(const std::string& digest) {
  absl::StatusOr<Response> response = Ask("GET", "pieces/" + digest);
  if (response.ok() && Sha256(response->body) == digest) return std::move(response->body);
  if (!absl::IsNotFound(response.status())) RETURN_IF_ERROR(response.status());
  return absl::DataLossError(
      fmt::format("{}/pieces/{} is missing or damaged. Choose another backup with --at TIME.",
                  access_.root.url, digest));
}

absl::Status BackupBucket::FetchFile(const std::vector<std::string>& pieces, const fs::path& file) {
  for (const std::string& digest : pieces) {
    ASSIGN_OR_RETURN(const std::string data, FetchPiece(digest));
    RETURN_IF_ERROR(AppendPiece(file, data));
  }
  return absl::OkStatus();
}

absl::Status BackupBucket::FetchIndex(KeptBackup& backup) {
  std::string text;
  for (const std::string& digest : backup.pieces[kBackupIndex]) {
    ASSIGN_OR_RETURN(const std::string data, FetchPiece(digest));
    text += data;
  }
  backup.index = BackupIndex::Parse(text).value_or(BackupIndex());
  return absl::OkStatus();
}

absl::Status BackupBucket::Fetch(const KeptBackup& backup, const fs::path& folder) {
  for (const auto& [name, pieces] : backup.pieces) {
    ASSIGN_OR_RETURN(const fs::path file, PathWithin(folder, name));
    RETURN_IF_ERROR(FetchFile(pieces, file));
  }
  for (const std::string& name : backup.index.left_out) RETURN_IF_ERROR(FetchCopy(name, folder));
  return absl::OkStatus();
}

absl::Status BackupBucket::FetchCopy(const std::string& name, const fs::path& folder) {
  ASSIGN_OR_RETURN(const fs::path file, PathWithin(folder, name));
  for (const KeptBackup& backup : catalog_.backups) {
    const std::string theirs = backup.NameOf(name);
    if (theirs.empty()) continue;
    // A file never changes, so all backups that have it share its pieces.
    const absl::Status fetched = FetchFile(backup.pieces.at(theirs), file);
    return absl::IsDataLoss(fetched) ? RemoveTree(file) : fetched;
  }
  return absl::OkStatus();
}

absl::Status BackupBucket::Add(const std::string& name, const std::string& data) {
  if (name == kBackupIndex) {
    ASSIGN_OR_RETURN(next_.index, BackupIndex::Parse(data));
  }
  const std::string key = "pieces/" + next_.pieces[name].emplace_back(Sha256(data));
  const absl::StatusOr<Response> found = Ask("HEAD", key);
  if (!absl::IsNotFound(found.status())) RETURN_IF_ERROR(found.status());
  if (found.ok() && found->Header("content-length") == std::to_string(data.size()))
    return absl::OkStatus();
  return Ask("PUT", key, data).status();
}

absl::Status BackupBucket::Finish(absl::Time now, int keep) {
  // Another controller may have added to it while the pieces were sent.
  RETURN_IF_ERROR(ReadCatalog());
  const std::set<std::string> earlier = catalog_.Pieces();
  next_.made = now;
  catalog_.Add(std::exchange(next_, {}), keep);
  const std::string text = catalog_.Text();
  for (const char* key : kCatalogKeys) RETURN_IF_ERROR(Ask("PUT", key, text).status());
  const std::set<std::string> needed = catalog_.Pieces();
  for (const std::string& digest : earlier) {
    if (!needed.contains(digest)) RETURN_IF_ERROR(Ask("DELETE", "pieces/" + digest).status());
  }
  return absl::OkStatus();
}

}  // namespace bench
