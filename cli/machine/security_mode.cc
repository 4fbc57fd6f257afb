#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/signals.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "flags/mode.h"
#include "security/mode/mode_switch.h"

namespace bench {
namespace {

using namespace options;

const Option kMode{
    .names = "MODE", .help = "run-mode, maintenance-mode or status", .kind = kRequired};
const Option kLockFile{"--lock-file", "FILE",
                       "The lock that keeps two switches apart.\nDefault: beside the state file",
                       "", "DELTA_BENCH_LOCK_FILE"};
const Option kLockTimeout{"--lock-timeout", "TIME", "How long to wait for another switch", "30s",
                          kLockTimeoutVariable};

absl::StatusOr<int> ShowMode(const Output& output, const ModeFiles& files) {
  const std::string marker = PrintableLine(files.ReadMarker().value_or(""));
  const std::string mode = marker.empty() ? "unknown" : Shorten(marker, 100);
  const bool has_state = Exists(files.state_file);
  return output.Confirm(
      fmt::format("mode={}\nmode_file={}\nstate_file_present={}", mode, files.marker.string(),
                  has_state),
      {{"mode", mode}, {"mode_file", files.marker}, {"state_file_present", has_state}});
}

absl::Status Switch(const Arguments& arguments, const ModeFiles& files, const std::string& mode) {
  CatchStopSignals();
  SwitchLocks locks{.own = arguments.Has(kLockFile)
                               ? arguments.Paths(kLockFile).back()
                               : files.state_file.parent_path() / "security-mode.lock",
                    .machine = ReadMachineLock(arguments)};
  ASSIGN_OR_RETURN(locks.timeout_seconds, arguments.Seconds(kLockTimeout, 0));
  return SwitchMode(files, mode, locks, Say, StopRequested);
}

absl::StatusOr<int> Mode(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Output output, Output::Read(arguments));
  ASSIGN_OR_RETURN(const std::string mode,
                   arguments.Choice(kMode, {kRunMode, kMaintenanceMode, "status"}));
  ASSIGN_OR_RETURN(const ModeFiles files, ReadModeFiles(arguments));
  const absl::Status switched =
      mode == "status" ? absl::OkStatus() : Switch(arguments, files, mode);
  if (absl::IsUnavailable(switched) && geteuid() != 0) {
    return Failure("{}. Run this with sudo.", Message(switched));
  }
  RETURN_IF_ERROR(switched);
  return ShowMode(output, files);
}

}  // namespace

CliCommand SecurityModeCommand() {
  return {{"security mode", "Pause the units that disturb a job, or restore them",
           WithModeOptions({kMode, kLockFile, kLockTimeout, kMachineLock, kFormat}),
           "  sudo benchctl security mode run-mode\n"
           "  sudo DELTA_BENCH_PAUSE_UNITS=fstrim.timer benchctl security mode run-mode\n"
           "  benchctl security mode status"},
          Mode};
}

}  // namespace bench
