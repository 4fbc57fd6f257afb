#include "agent/job_runner.h"

#include <gnu/libc-version.h>

#include "agent/attempt.h"
#include "agent/health.h"
#include "base/folders.h"
#include "base/text.h"
#include "security/mode/job_gate.h"
#include "security/preflight/machine.h"
#include "security/sandbox/script.h"

namespace bench {
namespace {

v1::Machine DescribeOwnMachine(const RunnerSetup& setup) {
  v1::Machine machine = DescribeMachine();
  machine.set_clock_skew_seconds(setup.clock_skew_seconds);
  auto& facts = *machine.mutable_facts();
  if (const std::string cpus = DescribeCpus(setup.limits); !cpus.empty())
    facts["pinned_cpus"] = cpus;
  // agent.yaml may name another marker than the variables do.
  if (const auto marker = setup.checks.mode.ReadMarker();
      marker.ok() && Variable("DELTA_BENCH_RUN_MODE").empty()) {
    facts["run_mode"] = Shorten(PrintableLine(*marker), 100);
  }
  return machine;
}

absl::Status Attempt(const JobContext& job, const RunnerSetup& setup, std::optional<Cache>& cache) {
  RETURN_IF_ERROR(setup.fault);
  ASSIGN_OR_RETURN(const FileLock mode_held, JobGate(setup.machine_lock).Enter([&] {
    job.journal.SetWaiting("waiting", "the machine's mode is being switched");
    return job.cancelled();
  }));
  job.journal.SetProgress("preparing", "");
  const v1::Machine machine = DescribeOwnMachine(setup);
  job.journal.Record([&](v1::Event& event) { *event.mutable_machine() = machine; });
  ASSIGN_OR_RETURN(const EarlierJob earlier, EarlierJob::Fetch(job));
  RETURN_IF_ERROR(earlier.CheckMachine(machine));
  if (job.settings().no_sandbox() && !setup.is_embedded) {
    return BadInput("this runner runs nothing outside the sandbox.");
  }
  RETURN_IF_ERROR(CheckEquipment(setup));
  if (setup.is_embedded && !job.settings().no_sandbox()) RETURN_IF_ERROR(CheckSandbox());
  ASSIGN_OR_RETURN(cache, Cache::Open(setup.cache, setup.max_cache_bytes));
  const absl::Status outcome = CarryOut(job, setup, *cache, earlier);
  // For the next attempt.
  if (RanOutOfDisk(Message(outcome), setup.cache)) cache->Trim({.max_bytes = 0}).IgnoreError();
  return outcome;
}

v1::Ending::Cause CauseOf(const absl::Status& status) {
  if (status.ok()) return v1::Ending::SUCCESS;
  if (absl::IsInvalidArgument(status)) return v1::Ending::BAD_INPUT;
  if (absl::IsPermissionDenied(status)) return v1::Ending::REFUSED;
  return absl::IsFailedPrecondition(status) ? v1::Ending::BROKEN_CODE : v1::Ending::INFRASTRUCTURE;
}

}  // namespace

std::string TypeOfRunner(const RunnerSetup& setup) {
  // A build of one runner must run on the other.
  return fmt::format("{}, glibc {}", MachineType(DescribeOwnMachine(setup)),
                     gnu_get_libc_version());
}

void RunJob(const JobContext& job, const RunnerSetup& setup,
            const std::function<void(const v1::Ending&)>& tell) {
  std::optional<Cache> cache;
  // Without an ending, the heartbeats would hold the job for ever.
  const absl::Status status = Contained([&] { return Attempt(job, setup, cache); });
  v1::Ending ending;
  ending.set_cause(CauseOf(status));
  ending.set_message(Printable(Message(status)));
  tell(ending);
}

}  // namespace bench
