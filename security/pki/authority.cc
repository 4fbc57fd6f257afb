#include "security/pki/authority.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/text.h"
#include "proto/rpc.h"

namespace bench {
namespace {

constexpr const char* kStruckOff = "revoked";
constexpr absl::Duration kAuthorityLifetime = absl::Hours(30 * 365 * 24);
constexpr const char* kKeyFile = "ca.key";
constexpr size_t kMaxNameLength = 63;

}  // namespace

absl::StatusOr<Authority> Authority::Create(const fs::path& folder, std::vector<std::string> hosts,
                                            absl::Duration lifetime, absl::Time now) {
  ASSIGN_OR_RETURN(const KeyPair own,
                   Issue({{Role::kAuthority, "Delta Bench", now}, kAuthorityLifetime}, nullptr));
  hosts.insert(hosts.begin(), kControllerName);
  ASSIGN_OR_RETURN(
      const KeyPair controller,
      Issue({{Role::kController, kControllerName, now}, lifetime, std::move(hosts)}, &own));
  Authority authority(folder, own);
  RETURN_IF_ERROR(WriteFile(folder / kKeyFile, own.key, Readers::kOwner));
  RETURN_IF_ERROR(WriteFile(authority.CertificateFile(), own.certificate));
  RETURN_IF_ERROR(WriteFile(authority.ControllerKeyFile(), controller.key, Readers::kOwner));
  RETURN_IF_ERROR(WriteFile(authority.ControllerCertificateFile(), controller.certificate));
  return authority;
}

absl::StatusOr<Authority> Authority::Open(const fs::path& folder) {
  Authority authority(folder, {});
  ASSIGN_OR_RETURN(authority.own_.certificate, ReadFile(authority.CertificateFile(), kMiB));
  ASSIGN_OR_RETURN(authority.own_.key, ReadFile(folder / kKeyFile, kMiB));
  const absl::Status sound = CheckKeyPair(authority.own_, authority.certificate());
  if (sound.ok()) return authority;
  return BadInput("the CA in {} is damaged: {}. Restore it from a backup.", folder.string(),
                  Message(sound));
}

absl::Status Authority::CheckName(const std::string& name) {
  if (IsMadeOf(name, ".-_") && absl::ascii_isalnum(name[0]) && name.size() <= kMaxNameLength)
    return absl::OkStatus();
  return BadInput(
      "{} can't be a name. Use up to {} letters, digits, '.', '-' or '_', and start with a letter "
      "or "
      "digit.",
      Quote(name), kMaxNameLength);
}

absl::Status Authority::Enrol(const Identity& identity, absl::Duration lifetime,
                              const std::function<absl::Status(const KeyPair&)>& deliver) const {
  RETURN_IF_ERROR(CheckName(identity.name));
  ASSIGN_OR_RETURN(const KeyPair pair, Issue({identity, lifetime}, &own_));
  RETURN_IF_ERROR(deliver(pair));
  return WriteFile(Record(identity.role, identity.name), pair.certificate);
}

std::optional<Identity> Authority::Find(Role role, const std::string& name) const {
  if (!CheckName(name).ok()) return std::nullopt;
  const auto recorded = Certificate::Parse(ReadSystemFile(Record(role, name)));
  return recorded.ok() ? std::optional(recorded->identity) : std::nullopt;
}

absl::Status Authority::CheckEnrolled(Role role, const std::string& name) const {
  if (CheckName(name).ok() && Exists(Record(role, name))) return absl::OkStatus();
  return BadInput("unknown {0} {1}: `benchctl {0} add` has not added it, or it was revoked.{2}",
                  RoleName(role), Quote(name), Suggestion(name, Names(role)));
}

std::vector<std::string> Authority::Names(Role role) const {
  std::vector<std::string> names;
  std::error_code none_yet;
  for (const auto& entry : fs::directory_iterator(Records(role), none_yet)) {
    if (entry.path().extension() == ".crt")
      names.push_back(PrintableLine(entry.path().stem().string()));
  }
  std::ranges::sort(names);
  return names;
}

absl::Status Authority::RemoveMember(Role role, const std::string& name) const {
  RETURN_IF_ERROR(CheckName(name));
  ASSIGN_OR_RETURN(const std::string record, ReadFile(Record(role, name), kMiB));
  RETURN_IF_ERROR(WriteFile(folder_ / kStruckOff / (RoleName(role) + "-" + name + ".crt"), record));
  return RemoveTree(Record(role, name));
}

std::vector<Identity> Authority::StruckOff() const {
  std::vector<Identity> identities;
  std::error_code none_yet;
  for (const auto& entry : fs::directory_iterator(folder_ / kStruckOff, none_yet)) {
    const auto recorded = Certificate::Parse(ReadSystemFile(entry.path()));
    if (recorded.ok()) identities.push_back(recorded->identity);
  }
  return identities;
}

absl::StatusOr<std::string> Authority::Renew(const std::string& certificate, absl::Time now) const {
  return Reissue(certificate, own_, now);
}

absl::StatusOr<Certificate> Authority::RenewController(absl::Time now) const {
  const fs::path file = ControllerCertificateFile();
  ASSIGN_OR_RETURN(std::string pem, ReadFile(file, kMiB));
  absl::StatusOr<Certificate> current = Certificate::Parse(pem);
  if (!current.ok()) return BadInput("{}: {}", file.string(), Message(current.status()));
  if (!current->IsDueForRenewal(now)) return current;
  ASSIGN_OR_RETURN(pem, Renew(pem, now));
  RETURN_IF_ERROR(WriteFile(file, pem));
  return Certificate::Parse(pem);
}

}  // namespace bench
