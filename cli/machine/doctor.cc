#include <nlohmann/json.hpp>

#include "agent/explain/perf.h"
#include "base/folders.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/jobs/job_flags.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "report/json_report.h"
#include "security/preflight/machine.h"
#include "security/sandbox/sandbox.h"

namespace bench {
namespace {

using namespace options;

using Findings = nlohmann::ordered_json;

bool Passes(const std::string& check) {
  const absl::StatusOr<Completed> done = Run({{"/bin/sh", "-c", check}});
  return done.ok() && done->succeeded();
}

void AddMachine(Findings& findings) {
  const v1::Machine machine = DescribeMachine();
  findings["host"] = machine.host();
  findings["cpus"] = machine.cpus();
  for (const char* name :
       {"cpu_model", "cpu_microcode", "kernel", "boot_params", "numa_topology", "governor", "turbo",
        "smt", "image_version", "hardening_profile_id", "hardening_profile_sha256",
        "egress_policy_sha256", "run_mode", "maintenance_window_id"}) {
    findings[name] =
        machine.facts().contains(name) ? Findings(machine.facts().at(name)) : Findings();
  }
  findings["cpu_steal_pct"] = machine.steal_percent_since_boot();
  const bool recorded = machine.facts().contains("hardening_profile_id") &&
                        machine.facts().contains("hardening_profile_sha256");
  findings["hardening_state"] = recorded ? "configured" : "unconfigured";
}

std::string Lines(const Findings& findings) {
  std::string lines;
  for (const auto& [name, value] : findings.items()) {
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    lines += fmt::format("{}={}\n", name, value.is_null() ? "unknown" : PrintableLine(text));
  }
  return lines;
}

absl::StatusOr<int> Doctor(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const Folders folders, Folders::Open());
  ASSIGN_OR_RETURN(Session session, OpenSession(arguments));
  ASSIGN_OR_RETURN(const v1::ProjectDescription project, session.Describe(ReadProject(arguments)));
  const std::string checkout = CheckoutFolder(arguments);
  Findings findings = {{"project", project.name()},
                       {"state_dir", folders.state},
                       {"cache_dir", folders.cache},
                       {"fixtures_dir", arguments.Text(kFixturesDir)},
                       {"results_dir", arguments.Text(kResultsDir)},
                       {"storage_backend", arguments.Text(kStorageBackend)},
                       {"delta_rs_dir", checkout.empty() ? arguments.Text(kCheckout) : checkout},
                       {"delta_rs_checkout_present", !checkout.empty()}};
  AddMachine(findings);

  std::vector<std::string> mends;
  const auto check = [&](const std::string& name, bool passed, const std::string& mend) {
    findings[name] = passed ? "ok" : "missing";
    if (!passed) mends.push_back(fmt::format("{} is missing: {}", name, mend));
  };
  const absl::Status sandbox = CheckSandbox();
  check("sandbox", sandbox.ok(), Message(sandbox));
  check("git", Passes("git --version"), "run: sudo apt-get install git");
  // Every job needs those two. What a project needs may serve only some of its refs.
  const bool usable = mends.empty();
  const absl::Status sampling = CheckSampling();
  check("sampling", sampling.ok(), Message(sampling));
  for (const auto& need : project.needs()) check(need.name(), Passes(need.check()), need.mend());

  if (output.is_json()) findings["mends"] = mends;
  RETURN_IF_ERROR(Print(output.is_json() ? Dump(findings) : Lines(findings)));
  for (const std::string& mend : mends) Say(mend);
  if (!usable) return Failure("this machine can't run jobs until that is mended.");
  return 0;
}

}  // namespace

CliCommand DoctorCommand() {
  return {{"doctor",
           "Say what this machine is, and what it lacks",
           {kCheckout, kFormat},
           "  benchctl doctor"},
          Doctor};
}

}  // namespace bench
