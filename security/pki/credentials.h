#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/files.h"
#include "proto/rpc.h"
#include "security/pki/certificate.h"

namespace bench {

// Where an agent or an operator finds the controller, and how each proves itself to the other.
class Credentials {
 public:
  struct Files {
    fs::path authority;
    fs::path certificate;
    fs::path key;
  };

  // Refuses files that don't belong together, or are for another role.
  static absl::StatusOr<Credentials> Read(const Files& files, const Address& controller, Role role);
  // Writes `settings_file`, which ends with `more_lines`, and the files that it names beside it.
  // A settings file that is already there may have been edited, and stays.
  static absl::Status Write(const fs::path& settings_file, const Address& controller,
                            const std::string& authority, const KeyPair& pair,
                            const std::string& more_lines);

  const std::string& address() const { return address_; }
  const Certificate& certificate() const { return certificate_; }
  const std::string& authority() const { return tls_.authority; }
  KeyPair key_pair() const { return {tls_.certificate, tls_.key}; }
  // Its error says when, and how to get another.
  absl::Status CheckNotExpired(absl::Time now) const;
  // What to tell the user when no call gets through.
  absl::Status Unreachable(const absl::Status& cause, absl::Time now) const;

  std::shared_ptr<grpc::Channel> OpenChannel() const { return OpenTlsChannel(address_, tls_); }
  // Gets a later certificate for the same key, and saves it. If the files have been given another
  // key, it takes them instead. Channels opened from now on show the result.
  absl::Status Renew(const Cancelled& cancelled);

 private:
  std::string address_;
  TlsIdentity tls_;
  Certificate certificate_;
  fs::path certificate_file_;
  fs::path key_file_;
};

}  // namespace bench
