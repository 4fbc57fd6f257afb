// Signatures by a certificate's key: ECDSA with SHA-256.
#pragma once

#include "base/files.h"
#include "security/pki/certificate.h"

namespace bench {

// With an RSA key, it is PKCS #1 v1.5 instead.
absl::StatusOr<std::string> Sign(const std::string& key, const std::string& text);

// Gives the signer, if `authority` issued `certificate` and its key made the signature. Dates are
// not looked at, since a result outlives its runner's certificate.
absl::StatusOr<Identity> CheckSignature(const std::string& text, const std::string& signature,
                                        const std::string& certificate,
                                        const std::string& authority);

// An embedded runner has no installation, so it signs under a CA of its own in the user's state.
class LocalSigner {
 public:
  // No `runner add` takes this name.
  static constexpr const char* kName = "of this machine";

  explicit LocalSigner(const fs::path& state) : folder_(state / "signing") {}

  // Makes it at the first call.
  absl::StatusOr<KeyPair> Open(absl::Time now) const;
  fs::path AuthorityFile() const { return folder_ / "ca.crt"; }

 private:
  fs::path folder_;
};

}  // namespace bench
