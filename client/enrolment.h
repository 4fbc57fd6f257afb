// Makes the credentials and settings of an installation, and of those who join it.
#pragma once

#include <absl/time/time.h>

#include "base/address.h"
#include "base/files.h"
#include "security/pki/certificate.h"

namespace bench {

struct InstallationAddresses {
  Address grpc;  // These two are where the controller listens.
  Address http;
  Address from_here;  // These two are where others connect.
  Address from_elsewhere;
};

// Bad input if the folder has one of the files that CreateInstallation writes.
absl::Status CheckNoInstallation(const fs::path& folder);
// Writes a CA, controller.yaml, and the first operator's files. Gives the first token.
absl::StatusOr<std::string> CreateInstallation(const fs::path& folder,
                                               const InstallationAddresses& addresses,
                                               absl::Duration lifetime);

struct MemberOptions {
  bool replaces = false;       // As --force does.
  std::string agent_settings;  // Lines for a new agent.yaml.
};

// Adds runners and operators. It needs the CA's key.
struct Enroller {
  // Writes the member's credentials and settings to `folder`, and gives the settings file.
  absl::StatusOr<fs::path> Add(const Identity& identity, const fs::path& folder,
                               const MemberOptions& options) const;

  fs::path authority_folder;
  Address controller;       // As the member reaches it.
  absl::Duration lifetime;  // Of a certificate.
  Notify say;
};

}  // namespace bench
