#include "provisioning/approval_request.h"

#include <absl/strings/strip.h>

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/json_path.h"
#include "base/json_text.h"
#include "base/text.h"
#include "base/utc.h"

namespace bench {
namespace {

constexpr int kVersion = 1;

fs::path PlanFile(const fs::path& request) { return request.string() + ".plan"; }

}  // namespace

std::string ApprovalRequest::Statement() const {
  const nlohmann::ordered_json fields = {{"request_version", kVersion},
                                         {"command", command},
                                         {"arguments_sha256", arguments_sha256},
                                         {"plan_sha256", plan_sha256},
                                         {"lineage", state.lineage},
                                         {"serial", state.serial},
                                         {"requester", requester},
                                         {"expires_at", UtcText(expiry)}};
  return fields.dump(2) + "\n";
}

absl::StatusOr<std::optional<ApprovalRequest>> ApprovalRequest::Read(const fs::path& file) {
  if (!Exists(file)) return std::nullopt;
  const absl::StatusOr<std::string> text = ReadFile(file, kMiB);
  if (text.ok() && Trim(*text).empty()) return std::nullopt;
  const nlohmann::json fields = ParseJson(text.value_or("")).value_or(nlohmann::json());
  if (NumberAt(fields, "request_version") > kVersion)
    return Failure("{} is from a newer release. Upgrade Delta Bench.", file.string());
  ApprovalRequest request{.file = file,
                          .command = TextAt(fields, "command"),
                          .arguments_sha256 = TextAt(fields, "arguments_sha256"),
                          .plan_sha256 = TextAt(fields, "plan_sha256"),
                          .state = {TextAt(fields, "lineage"), NumberAt(fields, "serial")},
                          .requester = TextAt(fields, "requester"),
                          .expiry = TimeAt(fields, "expires_at").value_or(absl::UnixEpoch())};
  if (nlohmann::json::parse(request.Statement()) == fields) return request;
  return Failure(
      "{} is not a request as `benchctl provision` writes it. Name a new file, and the request "
      "goes there.",
      file.string());
}

absl::Status ApprovalRequest::Write(const std::string& plan) const {
  for (const std::string& name : SignerNames()) RETURN_IF_ERROR(RemoveTree(SignatureFile(name)));
  RETURN_IF_ERROR(WriteFile(PlanFile(file), plan, Readers::kOwner));
  return WriteFile(file, Statement());
}

absl::StatusOr<std::string> ApprovalRequest::ReadPlan() const {
  absl::StatusOr<std::string> plan = ReadFile(PlanFile(file), kMaxPlanBytes);
  if (!plan.ok())
    return Failure("{}. The plan must travel with the request.", Message(plan.status()));
  if (Sha256(*plan) != plan_sha256)
    return Failure("{} is not the plan that the request names.", PlanFile(file).string());
  return plan;
}

absl::Status ApprovalRequest::CheckNotExpired(absl::Time now) const {
  return now < expiry ? absl::OkStatus() : Failure("the request expired at {}.", UtcText(expiry));
}

fs::path ApprovalRequest::SignatureFile(const std::string& name) const {
  return fmt::format("{}.{}.sig", file.string(), name);
}

std::vector<std::string> ApprovalRequest::SignerNames() const {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(file.parent_path(), ignored)) {
    const std::string whole = entry.path().filename();
    absl::string_view name = whole;
    if (entry.is_regular_file(ignored) &&
        absl::ConsumePrefix(&name, file.filename().string() + ".") &&
        absl::ConsumeSuffix(&name, ".sig"))
      names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace bench
