#include "agent/health.h"

#include "agent/build/cache.h"
#include "security/mode/job_gate.h"
#include "security/preflight/preflight.h"
#include "security/sandbox/sandbox.h"

namespace bench {
namespace {

absl::Status CheckRoom(const RunnerSetup& setup) {
  constexpr double kGigabyte = 1e9;
  if (setup.min_free_disk_bytes == 0) return absl::OkStatus();
  std::error_code unknown;
  if (fs::space(setup.cache, unknown).available >= setup.min_free_disk_bytes && !unknown)
    return absl::OkStatus();
  ASSIGN_OR_RETURN(const uint64_t free_bytes,
                   Cache::Prune(setup.cache, {.min_free_bytes = setup.min_free_disk_bytes}));
  if (free_bytes >= setup.min_free_disk_bytes) return absl::OkStatus();
  return Outage(
      "its disk has {:.3g} GB free with the cache emptied, and needs {:g}. Free some "
      "space, or lower min_free_disk_gb in agent.yaml.",
      static_cast<double>(free_bytes) / kGigabyte,
      static_cast<double>(setup.min_free_disk_bytes) / kGigabyte);
}

}  // namespace

absl::Status CheckEquipment(const RunnerSetup& setup) {
  if (setup.is_embedded) return absl::OkStatus();
  absl::Status status = CheckSandbox(/*is_optional=*/false);
  status.Update(FileLock::Try(setup.machine_lock, FileLock::Mode::kShared).status());
  status.Update(Cache::Open(setup.cache).status());
  return status.ok() ? status : Outage("{}", Message(status));
}

absl::Status Health::Check(const RunnerSetup& setup) {
  if (setup.is_embedded) return absl::OkStatus();
  if (JobGate(setup.machine_lock).IsClosing()) return Outage("its mode is being switched.");
  RETURN_IF_ERROR(CheckRoom(setup));
  if (!is_equipped_) RETURN_IF_ERROR(CheckEquipment(setup));
  is_equipped_ = true;

  CheckPlan plan = setup.checks;
  if (!watches_processes_) plan.forbidden_processes.clear();
  RETURN_IF_ERROR(RequirePassed(Preflight(std::move(plan)).Run()));
  watches_processes_ = false;
  return absl::OkStatus();
}

}  // namespace bench
