#include "provisioning/plan_review.h"

#include <absl/time/clock.h>

#include "base/text.h"
#include "base/utc.h"
#include "provisioning/approvers.h"

namespace bench {
namespace {

// Without `audit` there is no Terraform folder.
absl::StatusOr<fs::path> Sign(const PlanReview& review, const Terraform::Setup& setup,
                              AuditLog* audit) {
  const std::string& name = review.approver;
  ASSIGN_OR_RETURN(const auto request, ApprovalRequest::Read(review.request_file));
  if (!request)
    return BadInput("{} is missing or empty. Name the file that --evidence named.",
                    Quote(review.request_file.string(), 1000));
  RETURN_IF_ERROR(request->CheckNotExpired(absl::Now()));
  if (name == NormalName(request->requester))
    return Failure("{} made this request, so two others must approve it.", Quote(name));
  ASSIGN_OR_RETURN(const std::string bytes, request->ReadPlan());
  const Terraform terraform(setup);
  if (audit != nullptr) RETURN_IF_ERROR(terraform.Init(/*with_backend=*/false));
  const absl::StatusOr<Plan> plan = terraform.Show(bytes);
  if (!plan.ok())
    return Failure(
        "{} Reading a plan takes the program's version that made it, and the providers of --dir.",
        Message(plan.status()));

  const std::string summary =
      fmt::format("{} asks to apply this to the state {} at serial {}, until {}:\n{}\n",
                  Quote(request->requester), Quote(request->state.lineage), request->state.serial,
                  UtcText(request->expiry), plan->Describe());
  RETURN_IF_ERROR(review.confirm(summary));
  if (setup.cancelled()) return Interrupted();
  ASSIGN_OR_RETURN(const std::string signature, SignRequest(*request, review.key, setup.scratch));
  if (audit != nullptr) {
    ASSIGN_OR_RETURN(const Approvers approvers,
                     Approvers::Load(setup.folder / "approvers", setup.scratch));
    const absl::StatusOr<std::string> key =
        approvers.Check(*request, name, signature, {request->requester});
    if (!key.ok()) return Failure("this approval would not count: {}", Message(key.status()));
    RETURN_IF_ERROR(audit->Add(
        "approved", {{"plan", request->plan_sha256}, {"approver", name}, {"key", *key}}));
  }
  const fs::path file = request->SignatureFile(name);
  RETURN_IF_ERROR(WriteFile(file, signature));
  return file;
}

}  // namespace

absl::StatusOr<fs::path> PlanReview::SignIn(ProvisionAttempt& attempt) const {
  return Sign(*this, attempt.settings.terraform, &attempt.audit);
}

absl::StatusOr<fs::path> PlanReview::SignWithoutFolder(Terraform::Setup setup) const {
  // Never a folder that the requester could have named or sent: its providers would run here.
  ASSIGN_OR_RETURN(const TemporaryFolder empty, TemporaryFolder::Create(fs::temp_directory_path()));
  setup.folder = setup.scratch = empty.path();
  return Sign(*this, setup, nullptr);
}

}  // namespace bench
