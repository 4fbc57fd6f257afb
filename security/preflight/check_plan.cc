#include "security/preflight/check_plan.h"

namespace bench {

void CheckPlan::Add(const v1::CheckRequest& request) {
  const auto either = [](const std::string& given, const std::string& usual) {
    return given.empty() ? usual : given;
  };
  if (request.run_mode()) run_modes.insert(either(request.expected_run_mode(), usual_run_mode));
  no_public_ipv4 |= request.no_public_ipv4();
  if (request.egress_policy()) {
    egress_hashes.insert(either(request.expected_egress_sha256(), usual_egress_hash));
  }
  forbidden_processes.insert(request.forbidden_processes().begin(),
                             request.forbidden_processes().end());
}

}  // namespace bench
