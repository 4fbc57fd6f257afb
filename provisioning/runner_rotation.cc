#include "provisioning/runner_rotation.h"

#include <nlohmann/json.hpp>

#include "base/json_path.h"
#include "base/json_text.h"
#include "base/text.h"

namespace bench {
namespace {

// The id of the machine that an unfinished rotation set out to replace.
std::optional<std::string> Unfinished(const AuditLog& audit, const std::string& address) {
  const AuditLog::Fields* latest = audit.Latest("runner", address);
  if (latest == nullptr || !latest->contains("old_id")) return std::nullopt;
  // Another approved plan may have replaced it since, and then its successor is in service.
  const AuditLog::Fields* spent = audit.Latest("event", "spent");
  if (spent != nullptr && spent->at("command") != latest->at("command")) return std::nullopt;
  return latest->at("old_id");
}

struct Instance {
  // The address's key, if that is a name.
  std::string Key() const {
    if (!address.ends_with("\"]")) return "";
    const size_t start = address.rfind("[\"") + 2;
    return address.substr(start, address.size() - 2 - start);
  }

  std::string address;
  std::string id;  // Empty if the machine is gone, or half made.
};

absl::StatusOr<Instance> FindInstance(const Terraform& terraform, const AuditLog& audit,
                                      const std::string& resource, const std::string& name) {
  ASSIGN_OR_RETURN(auto ids, terraform.Instances());
  const std::string keyed = fmt::format(R"({}["{}"])", resource, name);
  for (const std::string& address : {resource, keyed}) {
    if (ids.contains(address) || Unfinished(audit, address)) return Instance{address, ids[address]};
  }
  std::vector<std::string> instances;
  for (const auto& [address, id] : ids) {
    if (address.starts_with(resource + "[")) instances.push_back(address);
  }
  const bool is_named_otherwise =
      !name.empty() && instances.size() == 1 && instances[0].ends_with("\"]");
  if (instances.size() == 1 && !is_named_otherwise)
    return Instance{instances[0], ids[instances[0]]};
  if (instances.empty())
    return BadInput("the state has no {}. Name the runner's resource with --address.",
                    Quote(resource));
  return BadInput("name one of these with --runner or --address: {}.",
                  PrintableLine(Join(instances, ", ")));
}

// Drains the runner in any case, and replaces its machine unless an earlier try has.
absl::Status ReplaceMachine(const Instance& old, PlanGate& gate, AuditLog& audit,
                            std::vector<std::string> arguments,
                            const std::function<absl::Status()>& drain) {
  const std::optional<std::string> old_id = Unfinished(audit, old.address);
  if (old_id && !old.id.empty() && old.id != *old_id) return drain();
  arguments.push_back("-replace=" + old.address);
  bool was_approved = false;
  const auto prepare = [&] {
    was_approved = true;
    RETURN_IF_ERROR(drain());
    return audit.Add("rotating", {{"runner", old.address}, {"old_id", old.id}});
  };
  RETURN_IF_ERROR(gate.Carry({"rotate-runner", arguments, prepare}).status());
  if (was_approved || old.id.empty()) return absl::OkStatus();
  return Failure("the plan did not replace {}. Leave out -target and the like.",
                 Quote(old.address));
}

}  // namespace

absl::StatusOr<RunnerRotation::Outcome> RunnerRotation::Run(ProvisionAttempt& attempt,
                                                            const GateSettings& settings) const {
  Outcome done;
  RETURN_IF_ERROR(attempt.ThroughGate(settings, [&](const Terraform& terraform, PlanGate& gate) {
    ASSIGN_OR_RETURN(const Instance old, FindInstance(terraform, attempt.audit, resource, name));
    done = {old.address, name.empty() ? old.Key() : name};
    if (!old.Key().empty() && done.name != old.Key())
      return BadInput("--runner must be the runner of {}, not {}.", old.address, Quote(name));
    if (fleet) RETURN_IF_ERROR(fleet->check(done.name));
    RETURN_IF_ERROR(ReplaceMachine(old, gate, attempt.audit, settings.plan_arguments, [&] {
      return fleet ? fleet->drain(done.name) : absl::OkStatus();
    }));
    ASSIGN_OR_RETURN(const nlohmann::json outputs, terraform.Outputs());
    done.install_command = TextAt(Member(At(outputs, "runners.value"), done.name), "install");
    if (fleet)
      RETURN_IF_ERROR(fleet->hand_over(done.name, TextAt(outputs, "agent_settings.value")));
    return attempt.audit.Add("rotated", {{"runner", old.address}});
  }));
  return done;
}

}  // namespace bench
