#pragma once

#include "provisioning/attempt.h"

namespace bench {

// One person's look at a request's plan, and their signature. Both calls give the signature's file.
struct PlanReview {
  // Checks that the signature would count, and notes it in the audit log.
  absl::StatusOr<fs::path> SignIn(ProvisionAttempt& attempt) const;
  // The signature is first checked when the plan is applied.
  absl::StatusOr<fs::path> SignWithoutFolder(Terraform::Setup setup) const;

  fs::path request_file;
  std::string approver;  // As NormalName gives it.
  fs::path key;
  // Gets the plan in words. After an error, nothing is signed.
  std::function<absl::Status(const std::string& summary)> confirm;
};

}  // namespace bench
