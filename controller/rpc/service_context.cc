#include "controller/rpc/service_context.h"

namespace bench {

absl::Status ServiceContext::CheckWantedRunner(const std::string& name) const {
  if (name.empty()) return absl::OkStatus();
  if (is_shared()) return authority->CheckEnrolled(Role::kRunner, name);
  return BadInput(
      "--remote-runner names a runner of a shared controller. Pass --config with its "
      "operator.yaml, or set one up with `benchctl init`.");
}

}  // namespace bench
