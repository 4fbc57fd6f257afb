#include "security/object_store/access.h"

#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "base/text.h"

namespace bench {
namespace {

absl::Status Needs(const char* backend, const char* what) {
  return BadInput("the storage backend {} needs {}. See docs/comparing.md.", backend, what);
}

const std::map<std::string, std::vector<std::string>>& SchemesOfBackends() {
  static const std::map<std::string, std::vector<std::string>> schemes = {
      {"s3", {"s3"}},
      {"gcs", {"gs", "gcs"}},
      {"azure", {"az", "abfs", "abfss", "adl", "wasb", "wasbs"}}};
  return schemes;
}

bool IsTrue(const std::string& value) { return Lowercase(value) == "true" || value == "1"; }

// What follows the host, without a last slash.
std::string PathOf(const std::string& url) {
  const size_t slash = url.find('/', url.find("://") + 3);
  return slash == std::string::npos ? "" : url.substr(slash, url.find_last_not_of('/') + 1 - slash);
}

// Each gives the endpoint's URL.
absl::StatusOr<std::string> S3Endpoint(StoreAccess& access) {
  const StorageOptions& options = access.options;
  std::string endpoint =
      options.Find({"aws_endpoint_url", "aws_endpoint", "endpoint_url", "endpoint"});
  access.signer = {options.Find({"aws_region", "region", "aws_default_region"}),
                   options.Find({"aws_access_key_id", "access_key_id"}),
                   options.Find({"aws_secret_access_key", "secret_access_key"})};
  const std::string& region = access.signer.region;
  if (!IsMadeOf(region, "-_")) return Needs("s3", "the option AWS_REGION, such as us-east-1");
  if (access.signer.key_id.empty() || access.signer.secret.empty()) {
    return Needs(
        "s3", "static keys: AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, as options or variables");
  }
  if (IsTrue(options.Find({"aws_virtual_hosted_style_request", "virtual_hosted_style_request"})))
    access.bucket_path = "";
  if (!endpoint.empty()) return endpoint;
  endpoint = fmt::format("https://{}s3.{}.amazonaws.com{}",
                         access.bucket_path.empty() ? access.root.bucket + "." : "", region,
                         region.starts_with("cn-") ? ".cn" : "");
  // Told no endpoint, delta-rs would ask AWS's own libraries, which look for more credentials.
  access.options.Set("AWS_ENDPOINT_URL", endpoint);
  return endpoint;
}

absl::StatusOr<std::string> AzureEndpoint(StoreAccess& access) {
  const StorageOptions& options = access.options;
  const std::string account = options.Find({"azure_storage_account_name", "account_name"});
  if (IsTrue(options.Find({"azure_storage_use_emulator", "use_emulator"}))) {
    // In this mode, the client takes the address from a variable alone.
    const std::string given = options.Find({"azurite_blob_storage_url"});
    access.bucket_path.insert(0, "/" + (account.empty() ? "devstoreaccount1" : account));
    return access.variables["AZURITE_BLOB_STORAGE_URL"] =
               given.empty() ? "http://127.0.0.1:10000" : given;
  }
  if (account.empty() || options
                             .Find({"azure_storage_account_key", "azure_storage_access_key",
                                    "azure_storage_master_key", "account_key", "access_key",
                                    "azure_storage_sas_key", "azure_storage_sas_token", "sas_key",
                                    "sas_token", "azure_storage_token", "bearer_token"})
                             .empty()) {
    return Needs("azure",
                 "AZURE_STORAGE_ACCOUNT_NAME, and a static key such as AZURE_STORAGE_ACCOUNT_KEY");
  }
  const std::string endpoint =
      options.Find({"azure_storage_endpoint", "azure_endpoint", "endpoint"});
  return endpoint.empty() ? "https://" + account + ".blob.core.windows.net" : endpoint;
}

absl::StatusOr<std::string> GcsEndpoint(StoreAccess& access) {
  const auto account =
      ParseJson(access.options.Find({"google_service_account_key", "service_account_key"}));
  if (!account.ok())
    return Needs("gcs", "a static key: the path of a JSON file in GOOGLE_SERVICE_ACCOUNT");
  if (const auto& key = Member(*account, "private_key"); key.is_string())
    std::ranges::copy(Split(key.get<std::string>(), '\n'), std::back_inserter(access.secrets));
  if (std::string given = access.options.Find({"google_base_url"}); !given.empty()) return given;
  const auto& endpoint = Member(*account, "gcs_base_url");
  return endpoint.is_string() ? endpoint.get<std::string>() : "https://storage.googleapis.com";
}

}  // namespace

std::string BackendOf(const std::string& url) {
  for (const auto& [backend, schemes] : SchemesOfBackends()) {
    if (std::ranges::count(schemes, Lowercase(url.substr(0, url.find("://")))) > 0) return backend;
  }
  return "";
}

absl::StatusOr<TableRoot> TableRoot::Read(const std::string& backend,
                                          const StorageOptions& options) {
  const auto& schemes = SchemesOfBackends();
  if (!schemes.contains(backend))
    return BadInput("unknown storage backend {}. Use local, s3, gcs or azure.", Quote(backend));
  const std::vector<std::string>& fitting = schemes.at(backend);
  const std::string given = options.Find({"table_root"});
  const size_t colon = std::min(given.find("://"), given.size());
  const std::string scheme = Lowercase(given.substr(0, colon));
  std::vector<std::string> parts = Split(given.substr(std::min(colon + 3, given.size())), '/');
  const auto is_odd = [](const std::string& part) {
    return part == "." || part.find("..") != std::string::npos || !IsMadeOf(part, "._=@-");
  };
  if (std::ranges::find(fitting, scheme) == fitting.end() || parts.empty() ||
      std::ranges::any_of(parts, is_odd)) {
    return BadInput(
        "the storage backend {} needs the option table_root={}://BUCKET/FOLDER, in plain names of "
        "letters, digits and ._=-",
        backend, fitting[0]);
  }
  // Two schemes that delta-rs-benchmarking takes, and delta-rs itself does not.
  const bool is_alias = scheme == "gcs" || scheme.starts_with("wasb");
  TableRoot root{.bucket = parts[0].substr(0, parts[0].find('@'))};
  if (is_alias) parts[0] = root.bucket;
  root.url = (is_alias ? fitting[0] : scheme) + "://" + Join(parts, "/");
  for (size_t i = 1; i < parts.size(); ++i) root.folder += parts[i] + "/";
  return root;
}

absl::StatusOr<StoreAccess> StoreAccess::Read(const std::string& backend,
                                              const StorageOptions& options) {
  StoreAccess access{.options = options, .secrets = options.Credentials().Values()};
  ASSIGN_OR_RETURN(access.root, TableRoot::Read(backend, options));
  access.options.Erase("table_root");
  for (const char* key :
       {"aws_force_credential_load", "aws_s3_locking_provider", "proxy_url", "proxy_excludes"}) {
    if (!options.Find({key}).empty())
      return BadInput("the storage option {} needs another host than the store. Leave it out.",
                      key);
  }
  access.bucket_path = "/" + access.root.bucket;
  const auto find = backend == "s3" ? S3Endpoint : (backend == "gcs" ? GcsEndpoint : AzureEndpoint);
  ASSIGN_OR_RETURN(const std::string endpoint, find(access));
  const std::optional<Origin> origin = Origin::Of(endpoint);
  if (!origin || endpoint.find_first_of("@?") != std::string::npos)
    return BadInput(
        "the store's endpoint must be a URL such as http://127.0.0.1:9000, with no password or "
        "query.");
  access.origin = *origin;
  access.is_tunnelled = !access.is_plain_http() && IsTrue(options.Find({"tunnel_tls"}));
  access.options.Erase("tunnel_tls");
  access.verifies_certificate = !IsTrue(options.Find({"allow_invalid_certificates"}));
  access.bucket_path.insert(0, PathOf(endpoint));
  if (access.is_plain_http() &&
      options.Find({"allow_http", "aws_allow_http", "azure_allow_http"}).empty())
    access.options.Set("allow_http", "true");
  return access;
}

}  // namespace bench
