#include "client/enrolment.h"

#include <absl/time/clock.h>

#include "base/text.h"
#include "security/pki/authority.h"
#include "security/pki/credentials.h"

namespace bench {
namespace {

constexpr const char* kFirstOperator = "admin";
constexpr const char* kControllerYaml = R"(version: 1
grpc: "{}"
http: "{}"

# Optional, with their defaults. Paths start at this file's folder. See docs/operating.md.
# database: state/bench.db    # Or postgresql://USER:PASSWORD@HOST:PORT/NAME
# max_running_jobs: 1
# max_attempts: 3
# lease: 30s
# Without a list of profile files under the key below, the shipped ones are served.
# projects: [my-project.yaml]
)";

constexpr const char* kOptionalAgentKeys = R"(
# Optional. See docs/operating.md.
# cache_dir: /var/cache/delta-bench
# min_free_disk_gb: 5

# For a runner that takes strangers' code. See docs/operating.md#hardening-a-runner.
# enforce_run_mode: true
# require_no_public_ipv4: true
# require_egress_policy: true
# expected_egress_sha256: what `nft -s list ruleset | sha256sum` prints there
# proxy: http://10.0.0.1:8888
# cpus: 2-3
)";

absl::Status RefuseRepeat(const Authority& authority, const Identity& identity,
                          const fs::path& file) {
  if (authority.Find(identity.role, identity.name)) {
    return BadInput(
        "the {} {} already exists. Choose another name, revoke it first, or pass --force.",
        RoleName(identity.role), Quote(identity.name));
  }
  if (Exists(file))
    return BadInput("{} already exists. Choose another --out, or pass --force.", file.string());
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckNoInstallation(const fs::path& folder) {
  for (const char* name :
       {"controller.yaml", "operator.yaml", "operator.key", "operator.crt", "ca.crt", "pki"}) {
    if (!Exists(folder / name)) continue;
    return BadInput(
        "{} already exists. Name a new folder: a new CA would lock out the old one's runners.",
        (folder / name).string());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> CreateInstallation(const fs::path& folder,
                                               const InstallationAddresses& addresses,
                                               absl::Duration lifetime) {
  const absl::Time now = absl::Now();
  ASSIGN_OR_RETURN(
      const Authority authority,
      Authority::Create(folder / "pki", {addresses.from_here.host, addresses.from_elsewhere.host},
                        lifetime, now));
  RETURN_IF_ERROR(
      authority.Enrol({Role::kOperator, kFirstOperator, now}, lifetime, [&](const KeyPair& pair) {
        return Credentials::Write(
            folder / "operator.yaml", addresses.from_here, authority.certificate(), pair,
            fmt::format("authority: pki\nadvertise: \"{}\"\n", addresses.from_elsewhere.Text()));
      }));
  v1::Token record;
  record.set_name(kFirstOperator);
  record.set_added_by(kFirstOperator);
  std::string token = Tokens::Make(record);
  RETURN_IF_ERROR(authority.tokens().Add(record, now));
  // For its owner alone, since a database's password may go in.
  RETURN_IF_ERROR(WriteFile(
      folder / "controller.yaml",
      fmt::format(kControllerYaml, addresses.grpc.Text(), addresses.http.Text()), Readers::kOwner));
  return token;
}

absl::StatusOr<fs::path> Enroller::Add(const Identity& identity, const fs::path& folder,
                                       const MemberOptions& options) const {
  const bool is_runner = identity.role == Role::kRunner;
  ASSIGN_OR_RETURN(const Authority authority, Authority::Open(authority_folder));
  const fs::path file = folder / (is_runner ? "agent.yaml" : "operator.yaml");
  if (!options.replaces) RETURN_IF_ERROR(RefuseRepeat(authority, identity, file));

  if (Exists(file)) {
    say(fmt::format("{} stays as it is. Check that it has `controller: {}`.", file.string(),
                    controller.Text()));
  }
  RETURN_IF_ERROR(authority.Enrol(identity, lifetime, [&](const KeyPair& pair) {
    return Credentials::Write(file, controller, authority.certificate(), pair,
                              is_runner ? options.agent_settings + kOptionalAgentKeys : "");
  }));
  return file;
}

}  // namespace bench
