#include "security/object_store/options.h"

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/folders.h"
#include "base/json_text.h"
#include "base/text.h"

namespace bench {

bool LooksSecret(const std::string& key, const std::string& value) {
  // A URL with a login or a signature. Azure's table roots have an @ for another reason.
  const bool is_url = Lowercase(value).starts_with("http");
  if (is_url && value.find_first_of("@?") != std::string::npos) return true;
  // SCHEME://USER:PASSWORD@HOST
  if (const size_t start = value.find("://"), at = value.find('@');
      start != std::string::npos && at != std::string::npos && value.find(':', start + 1) < at)
    return true;
  return std::ranges::any_of(
      std::array{"key", "secret", "token", "passw", "sas", "authorization", "credential",
                 "service_account", "connection_string"},
      [&](const char* sign) { return Lowercase(key).find(sign) != std::string::npos; });
}

absl::StatusOr<StorageOptions> StorageOptions::Parse(const std::vector<std::string>& texts) {
  StorageOptions options;
  for (const std::string& line : Split(Join(texts, "\n"), '\n')) {
    const std::string pair(Trim(line));
    if (pair.empty()) continue;
    const size_t equals = pair.find('=');
    const std::string key(Trim(pair.substr(0, equals)));
    if (equals == std::string::npos || !IsMadeOf(key, "_.-") || PrintableLine(pair) != pair) {
      return BadInput(
          "each storage option, and each line of BENCH_STORAGE_OPTIONS, must be KEY=VALUE.");
    }
    options.Set(key, std::string(Trim(pair.substr(equals + 1))));
  }
  return options;
}

std::function<bool(const StorageOptions::Pair&)> StorageOptions::IsKey(const std::string& key) {
  return [wanted = Lowercase(key)](const Pair& pair) { return Lowercase(pair.first) == wanted; };
}

std::string StorageOptions::Find(const std::vector<std::string>& keys) const {
  for (const std::string& key : keys) {
    const auto found = std::ranges::find_if(pairs_, IsKey(key));
    if (found != pairs_.end() && !found->second.empty()) return found->second;
  }
  return "";
}

void StorageOptions::Set(const std::string& key, const std::string& value) {
  Erase(key);
  pairs_.emplace_back(key, value);
}

void StorageOptions::Add(const StorageOptions& others) {
  for (const auto& [key, value] : others.pairs_) Set(key, value);
}

void StorageOptions::AddUsualVariables(const std::string& backend) {
  struct Usual {
    const char* backend;
    std::vector<std::string> settled_by;  // Options that make these variables needless.
    std::vector<std::string> variables;
  };
  const std::vector<Usual> all = {
      {"s3", {"aws_region", "region", "aws_default_region"}, {"AWS_REGION", "AWS_DEFAULT_REGION"}},
      {"s3",
       {"aws_endpoint_url", "aws_endpoint", "endpoint_url", "endpoint"},
       {"AWS_ENDPOINT_URL"}},
      {"s3", {}, {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}},
      {"azure", {"azure_storage_account_name", "account_name"}, {"AZURE_STORAGE_ACCOUNT_NAME"}},
      {"azure",
       {"azure_storage_endpoint", "azure_endpoint", "endpoint"},
       {"AZURE_STORAGE_ENDPOINT"}},
      {"azure",
       {},
       {"AZURE_STORAGE_ACCOUNT_KEY", "AZURE_STORAGE_ACCESS_KEY", "AZURE_STORAGE_SAS_TOKEN",
        "AZURE_STORAGE_SAS_KEY", "AZURE_STORAGE_TOKEN"}},
      {"gcs", {}, {"GOOGLE_SERVICE_ACCOUNT", "GOOGLE_SERVICE_ACCOUNT_KEY"}},
      {"gcs", {}, {"GOOGLE_APPLICATION_CREDENTIALS"}}};
  for (const Usual& usual : all) {
    const bool is_settled =
        usual.settled_by.empty() ? !Credentials().pairs_.empty() : !Find(usual.settled_by).empty();
    if (usual.backend != backend || is_settled) continue;
    for (const std::string& name : usual.variables) {
      if (const std::string value(Trim(Variable(name.c_str()))); !value.empty()) Set(name, value);
    }
  }
}

StorageOptions StorageOptions::Select(bool credentials) const {
  StorageOptions some = *this;
  std::erase_if(some.pairs_, [&](const Pair& pair) {
    return LooksSecret(pair.first, pair.second) != credentials;
  });
  return some;
}

absl::Status StorageOptions::RefuseCredentials(const std::string& mend) const {
  const StorageOptions secret = Credentials();
  if (secret.pairs_.empty()) return absl::OkStatus();
  return BadInput("the storage option {} looks like a credential. {}",
                  Quote(secret.pairs_[0].first), mend);
}

absl::Status StorageOptions::InlineKeyFile() {
  for (const char* key :
       {"google_service_account", "service_account", "google_service_account_path",
        "service_account_path", "google_application_credentials"}) {
    const std::string file = Find({key});
    if (file.empty()) continue;
    const auto account = ParseJson(ReadFile(file, kMiB).value_or(""));
    if (!account.ok())
      return BadInput("the storage option {} must name a JSON file that can be read.", key);
    Erase(key);
    Set("google_service_account_key", account->dump());
  }
  return absl::OkStatus();
}

std::vector<std::string> StorageOptions::Lines() const {
  std::vector<std::string> lines(pairs_.size());
  std::ranges::transform(pairs_, lines.begin(),
                         [](const Pair& pair) { return pair.first + "=" + pair.second; });
  return lines;
}

std::vector<std::string> StorageOptions::Values() const {
  std::vector<std::string> values(pairs_.size());
  std::ranges::transform(pairs_, values.begin(), &Pair::second);
  return values;
}

}  // namespace bench
