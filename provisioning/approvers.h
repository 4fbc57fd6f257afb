// Approvals, which are SSH signatures of a request. ssh-keygen makes and checks them.
#pragma once

#include "provisioning/approval_request.h"

namespace bench {

// As names are compared: trimmed, and in lower case.
std::string NormalName(std::string_view name);

// Gives the signature. ssh-keygen may ask for a passphrase.
absl::StatusOr<std::string> SignRequest(const ApprovalRequest& request, const fs::path& key,
                                        const fs::path& scratch);

// Who may approve, from a file in OpenSSH's allowed-signers format.
class Approvers {
 public:
  // `scratch` is private, and outlives this.
  static absl::StatusOr<Approvers> Load(const fs::path& file, const fs::path& scratch);

  // Gives the key's fingerprint, if it is listed for `name` and not for any of `barred`.
  absl::StatusOr<std::string> Check(const ApprovalRequest& request, const std::string& name,
                                    const std::string& signature,
                                    const std::vector<std::string>& barred) const;

  // Gives the names of two people who have approved, neither the requester nor `actor`. Each of
  // `expected` must be one of them.
  absl::StatusOr<std::vector<std::string>> FindTwo(const ApprovalRequest& request,
                                                   const std::string& actor,
                                                   const std::vector<std::string>& expected) const;

 private:
  explicit Approvers(fs::path scratch) : scratch_(std::move(scratch)) {}
  // Empty unless the signature is good, and its key is listed for `name`.
  absl::StatusOr<std::string> Fingerprint(const ApprovalRequest& request, const std::string& name,
                                          const std::string& signature) const;

  fs::path scratch_;
};

}  // namespace bench
