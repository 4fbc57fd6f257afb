#include "agent/controller_link.h"
#include "base/command_line.h"
#include "base/file_lock.h"
#include "base/folders.h"
#include "base/signals.h"
#include "security/preflight/machine.h"

namespace bench {
namespace {

const Option kEmbedded{.names = "--embedded",
                       .help = "Serve this user's embedded controller, and end with it",
                       .kind = Option::Kind::kSwitch};
const Option kMachineLock{"--machine-lock", "FILE", "Keeps two jobs from measuring at once",
                          "/tmp/delta-bench.lock", "DELTA_BENCH_MACHINE_LOCK"};

// Long enough for a client to start the controller again.
constexpr double kWaitForControllerSeconds = 30;

absl::Status Main(int argc, char** argv) {
  const CommandSyntax syntax{"bench-agent",
                             "Builds and measures. benchctl starts it when needed.",
                             {kEmbedded, kMachineLock}};
  ASSIGN_OR_RETURN(const auto arguments, ParseCommandLine(syntax, {}, argc, argv));
  if (!arguments) return absl::OkStatus();
  if (!arguments->Has(kEmbedded))
    return BadInput("benchctl starts this program. Run that instead.");
  CatchStopSignals();
  ASSIGN_OR_RETURN(const Folders folders, Folders::Open());
  LinkSettings settings{.runner = DescribeMachine().host(),
                        .paths = {folders.cache, arguments->Text(kMachineLock)}};
  ASSIGN_OR_RETURN(settings.address, folders.ControllerAddress());
  settings.should_give_up = [&](bool has_job, double silent_seconds) {
    return has_job ? silent_seconds > kWaitForControllerSeconds
                   : !FileLock::IsHeld(folders.ControllerLock());
  };
  ServeController(settings);
  return absl::OkStatus();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::ExitStatus("bench-agent", bench::Main(argc, argv));
}
