// X.509 certificates on P-256 keys. All of them travel as PEM text.
#pragma once

#include <absl/time/time.h>

#include <string>
#include <vector>

#include "base/status.h"

namespace bench {

enum class Role { kAuthority, kController, kRunner, kOperator };
// "runner", "operator" and so on.
std::string RoleName(Role role);

// Whom a certificate names.
struct Identity {
  Role role = Role::kRunner;
  std::string name;
  // When the name was given out. Renewal keeps it, so a revocation covers all renewals, and
  // leaves alone a later holder of the name.
  absl::Time enrolled;
};

struct Certificate {
  // Reads it, and checks no signature.
  static absl::StatusOr<Certificate> Parse(const std::string& pem);

  // Whether half of its life is over.
  bool IsDueForRenewal(absl::Time now) const { return now >= issued + (expires - issued) / 2; }

  Identity identity;
  absl::Time issued;
  absl::Time expires;
};

struct KeyPair {
  std::string certificate;
  std::string key;
};

struct CertificateOrder {
  Identity identity;  // Its time of enrolment is the time of issue.
  absl::Duration lifetime;
  std::vector<std::string> hosts;  // Of a controller: names or IP addresses.
};

// A new key, with a certificate that is good for its role alone. An authority has no `signer`.
absl::StatusOr<KeyPair> Issue(const CertificateOrder& order, const KeyPair* signer);
// The same names, key and length of life, from `now`.
absl::StatusOr<std::string> Reissue(const std::string& certificate, const KeyPair& signer,
                                    absl::Time now);
// Whether the key is the certificate's, and `authority` signed that. Dates are not looked at.
absl::Status CheckKeyPair(const KeyPair& pair, const std::string& authority);

}  // namespace bench
