#include "agent/store/job_store.h"

#include "base/digest.h"
#include "base/text.h"

namespace bench {

absl::StatusOr<StoreGrant> StoreGrant::Read(const Arguments& file, const Option& section) {
  const Option backend{.names = "backend"};
  const Option options{.names = "options", .kind = Option::Kind::kRepeated};
  const Option allow_untrusted{.names = "allow_untrusted", .kind = Option::Kind::kSwitch};
  const Option proxy{.names = "proxy"};
  ASSIGN_OR_RETURN(const Arguments keys,
                   file.Section(section, {backend, options, allow_untrusted, proxy}));
  StoreGrant grant;
  ASSIGN_OR_RETURN(grant.backend, keys.Choice(backend, {"s3", "gcs", "azure"}));
  ASSIGN_OR_RETURN(grant.options, StorageOptions::Parse(keys.List(options)));
  RETURN_IF_ERROR(grant.options.InlineKeyFile());
  RETURN_IF_ERROR(StoreAccess::Read(grant.backend, grant.options).status());
  ASSIGN_OR_RETURN(grant.allows_untrusted, keys.IsOn(allow_untrusted));
  grant.proxy = Origin::Of(keys.Text(proxy));
  if (keys.Has(proxy) && (!grant.proxy || grant.proxy->scheme != "http"))
    return BadInput("storage.proxy must be a URL such as http://10.0.0.1:8888.");
  return grant;
}

bool IsWhollyTrusted(const v1::JobSpec& spec) {
  return spec.base().trusted() && (!spec.has_candidate() || spec.candidate().trusted());
}

absl::StatusOr<JobStore> JobStore::With(const v1::Settings& settings,
                                        const StorageOptions& credentials) {
  const auto& lines = settings.storage_options();
  ASSIGN_OR_RETURN(const StorageOptions of_job,
                   StorageOptions::Parse({lines.begin(), lines.end()}));
  StorageOptions options = credentials;
  options.Add(of_job);
  JobStore store;
  store.settings_ = settings;
  ASSIGN_OR_RETURN(store.access_, StoreAccess::Read(settings.storage_backend(), options));
  const bool is_shaped =
      settings.storage_latency_seconds() > 0 || settings.storage_bytes_per_second() > 0;
  if (is_shaped && !store.is_metered())
    return BadInput(
        "--storage-latency and --storage-bandwidth can't be used with tunnel_tls. Leave that out.");
  return store;
}

absl::StatusOr<JobStore> JobStore::ForOwnUser(const v1::JobSpec& spec, const v1::Secrets& secrets) {
  const auto& lines = secrets.storage_options();
  ASSIGN_OR_RETURN(const StorageOptions credentials,
                   StorageOptions::Parse({lines.begin(), lines.end()}));
  return With(spec.settings(), credentials);
}

absl::StatusOr<JobStore> JobStore::Granted(const v1::JobSpec& spec,
                                           const std::optional<StoreGrant>& grant) {
  const std::string& backend = spec.settings().storage_backend();
  if (!grant || grant->backend != backend)
    return BadInput("this runner has no {} store. Give it one under `storage:` in agent.yaml.",
                    backend);
  if (!IsWhollyTrusted(spec) && !grant->allows_untrusted) {
    return Refusal(
        "this runner gives its storage credentials to no untrusted commit. Use local storage, or "
        "set storage.allow_untrusted in agent.yaml.");
  }
  ASSIGN_OR_RETURN(const StoreAccess granted, StoreAccess::Read(backend, grant->options));
  ASSIGN_OR_RETURN(JobStore store, With(spec.settings(), grant->options));
  const StoreAccess& wanted = store.access_;
  if (wanted.origin != granted.origin || wanted.bucket_path != granted.bucket_path ||
      !wanted.root.folder.starts_with(granted.root.folder)) {
    return BadInput(
        "this runner's credentials are only for its own endpoint, and for a table_root within {}.",
        Quote(granted.root.url));
  }
  if (wanted.is_tunnelled != granted.is_tunnelled ||
      wanted.verifies_certificate != granted.verifies_certificate) {
    return BadInput(
        "a job can't change tunnel_tls or allow_invalid_certificates. Set them under `storage:` in "
        "agent.yaml.");
  }
  store.next_proxy_ = grant->proxy;
  return store;
}

absl::StatusOr<JobStore> JobStore::On(const StoreServer& server, v1::Settings settings) {
  settings.clear_storage_options();  // They may lead to another store.
  return With(settings, server.options);
}

absl::Status JobStore::PrepareTls(TemporaryFolder scratch) {
  if (access_.is_plain_http() || access_.is_tunnelled) return absl::OkStatus();
  trust_ = std::move(scratch);
  ASSIGN_OR_RETURN(tls_, TlsEnds::Create(access_.origin, access_.verifies_certificate,
                                         trust_->path() / "ca.crt"));
  return absl::OkStatus();
}

std::string JobStore::Key() const {
  return ContentKey(
      {access_.origin.host, access_.origin.port, access_.bucket_path, access_.root.folder});
}

std::unique_ptr<StoreProxy> JobStore::Equip(Sandbox& sandbox, const std::string& writable) const {
  auto proxy = StoreProxy::Create(
      {access_.origin,
       next_proxy_,
       {access_.bucket_path, access_.root.folder + writable + "/", settings_.store_is_read_only()},
       tls_,
       settings_.storage_latency_seconds(),
       settings_.storage_bytes_per_second()});
  sandbox.serve_proxy = [server = proxy.get()](UniqueFd listener) {
    server->Serve(std::move(listener));
  };
  if (trust_) {
    sandbox.folders.push_back({"BENCH_TRUST", trust_->path()});
    for (const char* name :
         {"SSL_CERT_FILE", "AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"})
      sandbox.variables[name] = InsidePath(sandbox, sandbox.folders.back()) + "/ca.crt";
  }
  sandbox.variables.insert(access_.variables.begin(), access_.variables.end());
  sandbox.variables["BENCH_STORAGE_BACKEND"] = settings_.storage_backend();
  sandbox.variables["BENCH_STORAGE_OPTIONS"] = Join(access_.options.Lines(), "\n");
  if (!settings_.store_is_read_only()) sandbox.variables["BENCH_SCRATCH_URL"] = Url(writable);
  // For a client that would ask it for a region, whatever its options.
  sandbox.variables["AWS_EC2_METADATA_DISABLED"] = "true";
  return proxy;
}

}  // namespace bench
