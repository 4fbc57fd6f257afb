#include "provisioning/runner_rotation.h"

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

}  // namespace

absl::StatusOr<RunnerRotation> RunnerRotation::Find(const Terraform& terraform, AuditLog& audit,
                                                    const std::string& resource,
                                                    const std::string& name) {
  ASSIGN_OR_RETURN(auto ids, terraform.Instances());
  const std::string keyed = fmt::format(R"({}["{}"])", resource, name);
  for (const std::string& address : {resource, keyed}) {
    if (ids.contains(address) || Unfinished(audit, address))
      return RunnerRotation(audit, address, ids[address]);
  }
  std::vector<std::string> instances;
  for (const auto& [address, id] : ids) {
    if (address.starts_with(resource + "[")) instances.push_back(address);
  }
  const bool is_named_otherwise =
      !name.empty() && instances.size() == 1 && instances[0].ends_with("\"]");
  if (instances.size() == 1 && !is_named_otherwise)
    return RunnerRotation(audit, instances[0], ids[instances[0]]);
  if (instances.empty())
    return BadInput("the state has no {}. Name the runner's resource with --address.",
                    Quote(resource));
  return BadInput("name one of these with --runner or --address: {}.",
                  PrintableLine(Join(instances, ", ")));
}

std::string RunnerRotation::Key() const {
  if (!address_.ends_with("\"]")) return "";
  const size_t start = address_.rfind("[\"") + 2;
  return address_.substr(start, address_.size() - 2 - start);
}

absl::Status RunnerRotation::Run(PlanGate& gate, std::vector<std::string> arguments,
                                 const Fleet& fleet) const {
  const std::optional<std::string> old_id = Unfinished(audit_, address_);
  if (!old_id || id_.empty() || id_ == *old_id) {
    arguments.push_back("-replace=" + address_);
    bool was_approved = false;
    RETURN_IF_ERROR(gate.Carry({"rotate-runner", arguments,
                                [&] {
                                  was_approved = true;
                                  RETURN_IF_ERROR(fleet.drain());
                                  return audit_.Add("rotating",
                                                    {{"runner", address_}, {"old_id", id_}});
                                }})
                        .status());
    if (!was_approved && !id_.empty())
      return Failure("the plan did not replace {}. Leave out -target and the like.",
                     Quote(address_));
  } else {
    RETURN_IF_ERROR(fleet.drain());
  }
  RETURN_IF_ERROR(fleet.hand_over());
  return audit_.Add("rotated", {{"runner", address_}});
}

}  // namespace bench
