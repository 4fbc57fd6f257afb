#include "provisioning/plan_gate.h"

#include <absl/time/clock.h>

#include "base/digest.h"
#include "base/text.h"
#include "base/utc.h"
#include "provisioning/approvers.h"

namespace bench {
namespace {

// An argument may be a secret, so the request has only this.
std::string DigestOf(const PlanGate::Intent& intent) {
  return Sha256(Join(intent.arguments, std::string(1, '\0')));
}

std::string HowToApprove(const fs::path& file) {
  return fmt::format(
      "Each approver runs: benchctl provision approve {} --as NAME --key SSH_KEY\nThen run this "
      "command again.",
      file.string());
}

}  // namespace

absl::StatusOr<PlanGate::Fresh> PlanGate::MakePlan(const Intent& intent) const {
  Fresh fresh;
  ASSIGN_OR_RETURN(fresh.bytes, terraform_.MakePlan(intent.arguments));
  ASSIGN_OR_RETURN(fresh.plan, terraform_.Show(fresh.bytes));
  const std::string& planned = fresh.plan.allowed_networks;
  if (!rules_.allowed_networks.empty() && !planned.empty() && planned != rules_.allowed_networks) {
    return Failure(
        "-var or a .tfvars file sets api_allowed_cidrs, unchecked. Remove that: "
        "VULTR_API_ALLOWED_CIDRS sets it.");
  }
  return fresh;
}

absl::StatusOr<Plan> PlanGate::Preview(const Intent& intent) const {
  ASSIGN_OR_RETURN(Fresh fresh, MakePlan(intent));
  return std::move(fresh.plan);
}

absl::StatusOr<std::string> PlanGate::PlanIfLive(const ApprovalRequest& request,
                                                 const StateMark& state) const {
  if (const AuditLog::Fields* spent = audit_.Latest("spent_plan", request.plan_sha256)) {
    return Failure("the request was used at {}, and serves only once.", spent->at("at"));
  }
  RETURN_IF_ERROR(request.CheckNotExpired(absl::Now()));
  if (request.state != state) return Failure("the state has moved since the request was made.");
  return request.ReadPlan();
}

bool PlanGate::Continues(const ApprovalRequest& request, const StateMark& state,
                         const Plan& fresh) const {
  if (audit_.Latest("spent_plan", request.plan_sha256) == nullptr ||
      audit_.Latest("finished_plan", request.plan_sha256) != nullptr ||
      request.state.lineage != state.lineage || !request.CheckNotExpired(absl::Now()).ok())
    return false;
  const absl::StatusOr<std::string> bytes = request.ReadPlan();
  const absl::StatusOr<Plan> whole = bytes.ok() ? terraform_.Show(*bytes) : bytes.status();
  return whole.ok() && fresh.IsRestOf(*whole);
}

absl::StatusOr<std::vector<std::string>> PlanGate::FindApprovers(const ApprovalRequest& request,
                                                                 const Intent& intent) const {
  if (request.command != intent.command || request.arguments_sha256 != DigestOf(intent)) {
    return Failure(
        "{} holds a request for {} with its own arguments. Name another file, or remove that one.",
        request.file.string(), Quote(request.command));
  }
  ASSIGN_OR_RETURN(const Approvers approvers, Approvers::Load(rules_.approvers, rules_.scratch));
  auto names = approvers.FindTwo(request, rules_.actor, rules_.expected_approvers);
  if (names.ok()) return names;
  return Failure("the plan is not approved: {}\n{}", Message(names.status()),
                 HowToApprove(request.file));
}

absl::StatusOr<Plan> PlanGate::ApplyApproved(const ApprovalRequest& request, const Intent& intent,
                                             const std::string& bytes,
                                             const std::vector<std::string>& names) {
  RETURN_IF_ERROR(rules_.check_place());
  ASSIGN_OR_RETURN(Plan plan, terraform_.Show(bytes));
  const bool is_whole = Sha256(bytes) == request.plan_sha256;
  rules_.say(fmt::format("Applying {}the saved plan, approved by {}",
                         is_whole ? "" : "what is left of ", Join(names, " and ")));
  if (intent.prepare) RETURN_IF_ERROR(intent.prepare());
  // That may have taken hours. Terraform itself refuses the plan if the state has moved meanwhile.
  RETURN_IF_ERROR(request.CheckNotExpired(absl::Now()));
  RETURN_IF_ERROR(audit_.Add("spent", {{"spent_plan", request.plan_sha256},
                                       {"requester", request.requester},
                                       {"approvers", Join(names, ", ")},
                                       {"changes", plan.Describe()}}));
  if (const absl::Status applied = terraform_.Apply(bytes); !applied.ok()) {
    rules_.say("Run this command again. The same approvals cover what is left to delete.");
    return applied;
  }
  RETURN_IF_ERROR(audit_.Add("finished", {{"finished_plan", request.plan_sha256}}));
  return plan;
}

absl::Status PlanGate::Ask(const Intent& intent, const Fresh& fresh, const StateMark& state) {
  const std::string lead = "the changes marked ! need two approvals:\n" + fresh.plan.Describe();
  if (rules_.evidence.empty())
    return Failure("{}\nPass --evidence FILE, and a request is written there.", lead);
  const ApprovalRequest request{.file = rules_.evidence,
                                .command = intent.command,
                                .arguments_sha256 = DigestOf(intent),
                                .plan_sha256 = Sha256(fresh.bytes),
                                .state = state,
                                .requester = rules_.actor,
                                .expiry = absl::Now() + rules_.lifetime};
  RETURN_IF_ERROR(request.Write(fresh.bytes));
  RETURN_IF_ERROR(audit_.Add("requested", {{"plan", request.plan_sha256}}));
  return Failure("{}\nThe request is in {}, and expires at {}.\n{}", lead, request.file.string(),
                 UtcText(request.expiry), HowToApprove(request.file));
}

absl::StatusOr<Plan> PlanGate::Carry(const Intent& intent) {
  ASSIGN_OR_RETURN(const StateMark state, terraform_.Mark());
  const auto request = ApprovalRequest::Read(rules_.evidence);
  // Why the file must stay as it is.
  absl::Status obstacle = request.status();
  if (request.ok() && *request) {
    const absl::StatusOr<std::string> bytes = PlanIfLive(**request, state);
    if (bytes.ok()) {
      const auto names = FindApprovers(**request, intent);
      if (names.ok()) return ApplyApproved(**request, intent, *bytes, *names);
      obstacle = names.status();
    } else {
      rules_.say("The saved plan is not applied: " + Message(bytes.status()));
      RETURN_IF_ERROR(audit_.Add(
          "void", {{"plan", (*request)->plan_sha256}, {"reason", Message(bytes.status())}}));
    }
  }
  ASSIGN_OR_RETURN(Fresh fresh, MakePlan(intent));
  if (fresh.plan.IsDestructive()) {
    RETURN_IF_ERROR(rules_.check_place());
    RETURN_IF_ERROR(obstacle);
    if (*request && Continues(**request, state, fresh.plan)) {
      ASSIGN_OR_RETURN(const std::vector<std::string> names, FindApprovers(**request, intent));
      return ApplyApproved(**request, intent, fresh.bytes, names);
    }
    return Ask(intent, fresh, state);
  }
  RETURN_IF_ERROR(audit_.Add("applying", {{"changes", fresh.plan.Describe()}}));
  RETURN_IF_ERROR(terraform_.Apply(fresh.bytes));
  return std::move(fresh.plan);
}

}  // namespace bench
