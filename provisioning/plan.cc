#include "provisioning/plan.h"

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/json_path.h"
#include "base/json_text.h"
#include "base/text.h"

namespace bench {
namespace {

using nlohmann::json;

Plan::Change ChangeOf(const json& entry) {
  const json& actions = At(entry, "change.actions");
  const std::string only = actions.is_array() && actions.size() == 1 && actions[0].is_string()
                               ? actions[0].get<std::string>()
                               : "";
  Plan::Change change{PrintableLine(TextAt(entry, "address")),
                      PrintableLine(only.empty() ? actions.dump() : only)};
  if (actions == json::array({"delete", "create"}) || actions == json::array({"create", "delete"}))
    change.action = "replace";
  change.is_destructive = only != "no-op" && only != "read" && only != "create" && only != "update";
  if (!TextAt(entry, "deposed").empty()) change.address += " (deposed)";
  if (const std::string id = TextAt(entry, "change.before.id"); !id.empty())
    change.object_sha256 = Sha256(id);
  return change;
}

void AddProvisioned(const json& module, const std::string& prefix, Plan& plan) {
  for (const json& resource : At(module, "resources")) {
    if (!At(resource, "provisioners").empty())
      plan.provisioned.push_back(PrintableLine(prefix + TextAt(resource, "address")));
  }
  for (const auto& [name, call] : At(module, "module_calls").items()) {
    AddProvisioned(At(call, "module"), fmt::format("{}module.{}.", prefix, name), plan);
  }
}

}  // namespace

absl::StatusOr<Plan> Plan::Parse(std::string_view json_text) {
  const json root = ParseJson(json_text).value_or(json());
  if (!TextAt(root, "format_version").starts_with("1.")) {
    return Failure(
        "the plan is not in a format that this release knows, so nothing is applied. Upgrade Delta "
        "Bench.");
  }
  if (At(root, "errored") == true) return Failure("the plan has errors, so nothing is applied.");
  Plan plan{.module_sha256 = Sha256(At(root, "configuration").dump())};
  for (const json& entry : At(root, "resource_changes")) {
    Change change = ChangeOf(entry);
    if (change.action != "no-op" && change.action != "read")
      plan.changes.push_back(std::move(change));
  }
  // A provider's action may do anything.
  for (const json& entry : At(root, "action_invocations"))
    plan.changes.push_back({PrintableLine(TextAt(entry, "address")), "invoke"});
  std::ranges::stable_partition(plan.changes, &Change::is_destructive);
  AddProvisioned(At(root, "configuration.root_module"), "", plan);
  const json& networks = At(root, "variables.api_allowed_cidrs.value");
  if (!networks.is_null())
    plan.allowed_networks = networks.is_string() ? networks.get<std::string>() : networks.dump();
  return plan;
}

bool Plan::IsDestructive() const { return std::ranges::any_of(changes, &Change::is_destructive); }

bool Plan::IsRestOf(const Plan& whole) const {
  const auto is_left_over = [&](const Change& change) {
    return change.action == "delete" && !change.object_sha256.empty() &&
           std::ranges::find(whole.changes, change) != whole.changes.end();
  };
  return module_sha256 == whole.module_sha256 && std::ranges::all_of(changes, is_left_over);
}

std::string Plan::Describe() const {
  if (changes.empty()) return "No resource changes.";
  std::vector<std::string> lines;
  lines.reserve(changes.size());
  for (const Change& change : changes)
    lines.push_back(fmt::format("{} {:<7} {}", change.is_destructive ? '!' : ' ', change.action,
                                change.address));
  if (!provisioned.empty())
    lines.push_back("Provisioners, which may run any command, are on: " + Join(provisioned, ", "));
  return Join(lines, "\n");
}

}  // namespace bench
