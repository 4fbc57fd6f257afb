// The object store of a job, with the credentials that this runner has for it.
#pragma once

#include "agent/job_context.h"
#include "agent/store/proxy.h"
#include "agent/store/store_server.h"
#include "flags/command_line.h"
#include "security/object_store/access.h"
#include "security/sandbox/sandbox.h"

namespace bench {

// The `storage:` of agent.yaml.
struct StoreGrant {
  static absl::StatusOr<StoreGrant> Read(const Arguments& file, const Option& section);

  std::string backend;
  StorageOptions options;
  bool allows_untrusted = false;
  std::optional<Origin> proxy;
};

// Whether no side is of a commit that a stranger may have written.
bool IsWhollyTrusted(const v1::JobSpec& spec);

class JobStore {
 public:
  // With the credentials that came with the job, for an embedded agent.
  static absl::StatusOr<JobStore> ForOwnUser(const v1::JobSpec& spec, const v1::Secrets& secrets);
  // Refuses a job that asks for more than the grant gives.
  static absl::StatusOr<JobStore> Granted(const v1::JobSpec& spec,
                                          const std::optional<StoreGrant>& grant);

  static absl::StatusOr<JobStore> On(const StoreServer& server, v1::Settings settings);

  // Before Equip.
  absl::Status PrepareTls(TemporaryFolder scratch);

  // Folders are named from the table root, without a last slash.
  std::string Url(const std::string& folder) const { return access_.root.url + "/" + folder; }
  // Equal for jobs with the same store and table root.
  std::string Key() const;
  const std::vector<std::string>& secrets() const { return access_.secrets; }
  bool is_metered() const { return !access_.is_tunnelled; }

  // Lets the sandbox reach the store, and change it within `writable` alone, for as long as the
  // proxy lives.
  std::unique_ptr<StoreProxy> Equip(Sandbox& sandbox, const std::string& writable) const;

 private:
  static absl::StatusOr<JobStore> With(const v1::Settings& settings,
                                       const StorageOptions& credentials);

  v1::Settings settings_;
  StoreAccess access_;
  std::optional<Origin> next_proxy_;
  std::optional<TlsEnds> tls_;
  std::optional<TemporaryFolder> trust_;  // With the certificate that sandboxes trust.
};

}  // namespace bench
