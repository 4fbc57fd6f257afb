// Nothing is destroyed without two approvals of the very plan (docs/operating.md).
#pragma once

#include "provisioning/approval_request.h"
#include "provisioning/audit_log.h"

namespace bench {

class PlanGate {
 public:
  struct Rules {
    fs::path approvers;
    fs::path evidence;  // May be empty.
    fs::path scratch;
    std::string actor;
    std::vector<std::string> expected_approvers;  // As NormalName gives them.
    absl::Duration lifetime;                      // Of a new request.
    std::string allowed_networks;                 // As Terraform got them.
    // Whether this is a place where things may be destroyed.
    std::function<absl::Status()> check_place;
    Notify say;
  };
  struct Intent {
    std::string command;
    std::vector<std::string> arguments;  // For `plan`.
    // Runs once the plan is approved, and before it is applied. May be empty.
    std::function<absl::Status()> prepare;
  };

  PlanGate(const Terraform& terraform, AuditLog& audit, Rules rules)
      : terraform_(terraform), audit_(audit), rules_(std::move(rules)) {}

  absl::StatusOr<Plan> Preview(const Intent& intent) const;
  // Applies the saved plan if that is approved, or else a new one if that destroys nothing or only
  // finishes an approved one, and gives it. Otherwise it is a Failure, and the evidence file holds
  // a request.
  absl::StatusOr<Plan> Carry(const Intent& intent);

 private:
  struct Fresh {
    std::string bytes;
    Plan plan;
  };
  absl::StatusOr<Fresh> MakePlan(const Intent& intent) const;
  // Gives its plan, or why no approval can revive it.
  absl::StatusOr<std::string> PlanIfLive(const ApprovalRequest& request,
                                         const StateMark& state) const;
  // Whether applying the request's plan stopped half-way, and `fresh` is all that is left of it.
  bool Continues(const ApprovalRequest& request, const StateMark& state, const Plan& fresh) const;
  absl::StatusOr<std::vector<std::string>> FindApprovers(const ApprovalRequest& request,
                                                         const Intent& intent) const;
  absl::StatusOr<Plan> ApplyApproved(const ApprovalRequest& request, const Intent& intent,
                                     const std::string& bytes,
                                     const std::vector<std::string>& names);
  absl::Status Ask(const Intent& intent, const Fresh& fresh, const StateMark& state);

  const Terraform& terraform_;
  AuditLog& audit_;
  Rules rules_;
};

}  // namespace bench
