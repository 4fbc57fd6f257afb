#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "flags/checks.h"
#include "report/json_report.h"
#include "security/preflight/preflight.h"

namespace bench {
namespace {

absl::StatusOr<int> Check(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(CheckPlan plan, ReadCheckPlan(arguments));
  const v1::CheckList list = Preflight(std::move(plan)).Run();
  const bool passed = RequirePassed(list).ok();
  std::string lines;
  auto checks = nlohmann::ordered_json::array();
  for (const v1::Check& check : list.checks()) {
    lines += fmt::format("{}: {}\n", check.passed() ? "PASS" : "FAIL", Describe(check));
    checks.push_back(CheckJson(check));
  }
  RETURN_IF_ERROR(Print(output.is_json() ? Dump({{"passed", passed}, {"checks", checks}}) : lines));
  if (!passed) return Failure("this machine is not fit to measure until that is mended.");
  return 0;
}

}  // namespace

CliCommand SecurityCheckCommand() {
  return {{"security check", "Make the checks that come before and after a job",
           WithCheckPlanOptions({options::kFormat}),
           "  benchctl security check --enforce-run-mode --require-no-public-ipv4\n"
           "  sudo benchctl security check --require-egress-policy"},
          Check};
}

}  // namespace bench
