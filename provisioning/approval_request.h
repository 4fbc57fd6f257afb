#pragma once

#include <absl/time/time.h>

#include "provisioning/terraform.h"

namespace bench {

// A request to apply one saved plan. FILE is what approvers sign, FILE.plan is the plan, and each
// FILE.NAME.sig is an approval (docs/operating.md).
struct ApprovalRequest {
  // Nothing if the file is missing or blank.
  static absl::StatusOr<std::optional<ApprovalRequest>> Read(const fs::path& file);
  // Replaces what is at `file`, with its plan and its signatures.
  absl::Status Write(const std::string& plan) const;

  // Only if it has the digest.
  absl::StatusOr<std::string> ReadPlan() const;
  absl::Status CheckNotExpired(absl::Time now) const;
  fs::path SignatureFile(const std::string& name) const;
  // Of the signatures that are there, valid or not.
  std::vector<std::string> SignerNames() const;

  fs::path file;
  std::string command;
  std::string arguments_sha256;
  std::string plan_sha256;
  StateMark state;
  std::string requester;
  absl::Time expiry;

  // What is signed: the fields as Write lays them out, however the file was saved since.
  std::string Statement() const;
};

}  // namespace bench
