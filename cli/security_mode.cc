#include <sys/stat.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/signals.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "security/mode/job_gate.h"
#include "security/mode/mode_switch.h"

namespace bench {
namespace {

using namespace options;

const Option kMode{
    .names = "MODE", .help = "run-mode, maintenance-mode or status", .kind = kRequired};
const Option kLockFile{"--lock-file", "FILE", "Default: beside the state file", "",
                       "DELTA_BENCH_LOCK_FILE"};
const Option kLockTimeout{"--lock-timeout", "TIME", "How long to wait for another switch", "30s",
                          "DELTA_BENCH_LOCK_TIMEOUT_SECONDS"};

absl::StatusOr<int> ShowStatus(const Output& output, const ModeFiles& files) {
  const std::string marker = PrintableLine(files.ReadMarker().value_or(""));
  const std::string mode = marker.empty() ? "unknown" : Shorten(marker, 100);
  const bool has_state = Exists(files.state_file);
  return output.Confirm(
      fmt::format("mode={}\nmode_file={}\nstate_file_present={}", mode, files.marker.string(),
                  has_state),
      {{"mode", mode}, {"mode_file", files.marker}, {"state_file_present", has_state}});
}

absl::StatusOr<FileLock> TakeLock(const Arguments& arguments, const ModeFiles& files) {
  ASSIGN_OR_RETURN(const double timeout, arguments.Seconds(kLockTimeout, 0));
  const fs::path file = arguments.Has(kLockFile)
                            ? arguments.Paths(kLockFile).back()
                            : files.state_file.parent_path() / "security-mode.lock";
  RETURN_IF_ERROR(MakeFolders(file.parent_path()));
  const Stopwatch waited;
  absl::StatusOr<FileLock> lock = FileLock::Wait(file, FileLock::Mode::kExclusive, [&] {
    return StopRequested() || waited.Seconds() >= timeout;
  });
  if (!absl::IsCancelled(lock.status()) || StopRequested()) return lock;
  return Failure("another switch has held the lock {} for {:g} s. Wait for it, or raise {}.",
                 file.string(), timeout, kLockTimeout.variable);
}

absl::Status Switch(const Arguments& arguments, const ModeFiles& files, const std::string& mode) {
  CatchStopSignals();
  umask(022);  // The agent must be able to read the marker and the state.
  ASSIGN_OR_RETURN(const FileLock lock, TakeLock(arguments, files));
  bool has_told = false;
  ASSIGN_OR_RETURN(const JobGate::Closed gate, JobGate(ReadMachineLock(arguments)).Close([&] {
    if (!std::exchange(has_told, true)) Say("Waiting for the running job to end");
    return StopRequested();
  }));
  return SwitchMode(files, mode, StopRequested);
}

absl::StatusOr<int> Mode(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const std::string mode,
                   arguments.Choice(kMode, {kRunMode, kMaintenanceMode, "status"}));
  ASSIGN_OR_RETURN(const ModeFiles files, ModeFiles::Read(arguments));
  const absl::Status switched =
      mode == "status" ? absl::OkStatus() : Switch(arguments, files, mode);
  if (absl::IsUnavailable(switched) && geteuid() != 0) {
    return Failure("{}. Run this with sudo.", Message(switched));
  }
  RETURN_IF_ERROR(switched);
  return ShowStatus(output, files);
}

}  // namespace

CliCommand SecurityModeCommand() {
  return {{"security mode", "Pause the units that disturb a job, or restore them",
           ModeFiles::WithOptions({kMode, kLockFile, kLockTimeout, kMachineLock, kFormat}),
           "  sudo benchctl security mode run-mode\n"
           "  sudo DELTA_BENCH_PAUSE_UNITS=fstrim.timer benchctl security mode run-mode\n"
           "  benchctl security mode status"},
          Mode};
}

}  // namespace bench
