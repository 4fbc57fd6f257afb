#include "agent/machine_guard.h"

#include "base/pause.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "security/preflight/processes.h"

namespace bench {
namespace {

CheckPlan PlanFor(const JobContext& job, CheckPlan own) {
  own.Add(job.settings().checks());
  return own;
}

}  // namespace

MachineGuard::MachineGuard(const JobContext& job, const RunnerSetup& setup)
    : job_(job), setup_(setup), preflight_(PlanFor(job, setup.checks)) {}

absl::Status MachineGuard::Check(bool after_measuring) {
  v1::CheckList list = preflight_.Run();
  list.set_after_measuring(after_measuring);
  job_.journal.Record([&](v1::Event& event) { *event.mutable_checks() = list; });
  const absl::Status passed = RequirePassed(list);
  // The next attempt waits for that program, and measures again.
  return passed.ok() || !IsLaptop() ? passed : Outage("{}", Message(passed));
}

bool MachineGuard::IsLaptop() const {
  const CheckPlan& plan = preflight_.plan();
  return setup_.is_embedded && plan.run_modes.empty() && !plan.no_public_ipv4 &&
         plan.egress_hashes.empty();
}

absl::Status MachineGuard::WaitForForbiddenProcesses() {
  for (const Stopwatch waited;;) {
    const auto found = FindProcesses(preflight_.plan().forbidden_processes);
    if (!found.ok() || found->empty()) return absl::OkStatus();
    const std::string names = Shorten(PrintableLine(Join(*found, ", ")), 200);
    if (waited.Seconds() > job_.settings().step_timeout_seconds()) {
      return Refusal(fmt::format(
          "{} would disturb the measurement, and did not end within {:g} s (see --timeout).", names,
          job_.settings().step_timeout_seconds()));
    }
    job_.journal.SetWaiting("waiting for " + names + " to end", "it would disturb the measurement");
    RETURN_IF_ERROR(Pause(0.25, job_.cancelled));
  }
}

absl::Status MachineGuard::Lock(FileLock::Mode mode) {
  lock_.reset();
  ASSIGN_OR_RETURN(lock_, FileLock::Wait(setup_.machine_lock, mode, [&] {
                     job_.journal.SetWaiting("waiting", "another job is using this machine");
                     return job_.cancelled();
                   }));
  if (IsLaptop()) RETURN_IF_ERROR(WaitForForbiddenProcesses());
  job_.journal.SetProgress("preparing", "");
  return absl::OkStatus();
}

}  // namespace bench
