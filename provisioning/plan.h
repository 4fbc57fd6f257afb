#pragma once

#include <vector>

#include "base/status.h"

namespace bench {

// What a saved plan would do. It holds none of the resources' values, which may be secret.
struct Plan {
  struct Change {
    bool operator==(const Change&) const = default;

    std::string address;
    std::string action;  // Such as "create", "replace" or "forget".
    bool is_destructive = true;
    std::string object_sha256;  // Of the id of what it changes. Empty if that has none.
  };

  // From `show -json`. An action that it does not know counts as destructive.
  static absl::StatusOr<Plan> Parse(std::string_view json_text);

  bool IsDestructive() const;
  // Whether it only deletes objects that `whole` deletes too, by the same module.
  bool IsRestOf(const Plan& whole) const;
  // A line for each change, the destructive ones first.
  std::string Describe() const;

  std::vector<Change> changes;
  std::string module_sha256;
  std::vector<std::string> provisioned;  // Resources whose provisioners may run any command.
  std::string allowed_networks;          // The variable api_allowed_cidrs as JSON, if it has that.
};

}  // namespace bench
