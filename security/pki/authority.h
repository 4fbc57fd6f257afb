#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "security/pki/certificate.h"
#include "security/pki/tokens.h"

namespace bench {

// An installation's CA: a folder on the controller's machine, which holds its key, the controller's
// own credentials, and a record of the names that are given out. No service needs to be running.
class Authority {
 public:
  // `hosts` are those at which the controller will be called.
  static absl::StatusOr<Authority> Create(const fs::path& folder, std::vector<std::string> hosts,
                                          absl::Duration lifetime, absl::Time now);
  static absl::StatusOr<Authority> Open(const fs::path& folder);
  static absl::Status CheckName(const std::string& name);

  const std::string& certificate() const { return own_.certificate; }
  fs::path CertificateFile() const { return folder_ / "ca.crt"; }
  fs::path ControllerCertificateFile() const { return folder_ / "controller.crt"; }
  fs::path ControllerKeyFile() const { return folder_ / "controller.key"; }
  Tokens tokens() const { return Tokens(folder_ / "tokens"); }

  // Makes credentials, and records the name once `deliver` has taken them.
  absl::Status Enrol(const Identity& identity, absl::Duration lifetime,
                     const std::function<absl::Status(const KeyPair&)>& deliver) const;
  // The latest enrolment of a name, unless that was struck off.
  std::optional<Identity> Find(Role role, const std::string& name) const;
  // Bad input, with the nearest name, unless Find would give something.
  absl::Status CheckEnrolled(Role role, const std::string& name) const;
  std::vector<std::string> Names(Role role) const;
  absl::Status RemoveMember(Role role, const std::string& name) const;
  // Of each name, the latest enrolment that was struck off.
  std::vector<Identity> StruckOff() const;

  // The caller must have proved that `certificate` is its own.
  absl::StatusOr<std::string> Renew(const std::string& certificate, absl::Time now) const;
  // Replaces the controller's certificate if it is due, and gives the one now in force.
  absl::StatusOr<Certificate> RenewController(absl::Time now) const;

 private:
  Authority(fs::path folder, KeyPair own) : folder_(std::move(folder)), own_(std::move(own)) {}
  fs::path Records(Role role) const { return folder_ / (RoleName(role) + "s"); }
  fs::path Record(Role role, const std::string& name) const {
    return Records(role) / (name + ".crt");
  }

  fs::path folder_;
  KeyPair own_;
};

}  // namespace bench
