#include <absl/strings/numbers.h>
#include <absl/time/clock.h>

#include <cmath>

#include "agent/controller_link.h"
#include "base/digest.h"
#include "base/file_lock.h"
#include "base/folders.h"
#include "base/log.h"
#include "base/signals.h"
#include "security/preflight/machine.h"

namespace bench {
namespace {

const Option kConfig{"--config", "FILE", "The agent.yaml that `benchctl runner add` wrote"};
const Option kEmbedded{.names = "--embedded",
                       .help = "For benchctl: serve this user's embedded controller",
                       .kind = Option::Kind::kSwitch};
const Option kCacheDir{"--cache-dir", "DIR",
                       "For builds and fixtures. Default: in the user's cache"};
const Option kMinFreeDisk{"--min-free-disk-gb", "GB", "Below it, trim the cache or take no job",
                          "5"};
const Option kMachineLock{"--machine-lock", "FILE", "Keeps two jobs from measuring at once",
                          "/tmp/delta-bench.lock", "DELTA_BENCH_MACHINE_LOCK"};

// Long enough for a client to start the controller again.
constexpr double kWaitForControllerSeconds = 30;
// An agent that was just killed holds its lock for a moment more.
constexpr double kWaitForCacheSeconds = 2;

absl::Status RunEmbedded(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Folders folders, Folders::Open());
  ASSIGN_OR_RETURN(const std::string address, folders.ControllerAddress());
  ControllerChannel controller(address);
  const auto should_give_up = [&](bool has_job, double silent_seconds) {
    return has_job ? silent_seconds > kWaitForControllerSeconds
                   : !FileLock::IsHeld(folders.ControllerLock());
  };
  const RunnerSetup setup{.cache = folders.cache,
                          .machine_lock = arguments.Text(kMachineLock),
                          .allows_no_sandbox = true};
  return ServeController(controller, {DescribeMachine().host(), setup, should_give_up});
}

absl::StatusOr<RunnerSetup> ReadSetup(const Arguments& arguments, const Credentials& credentials) {
  RunnerSetup setup;
  setup.machine_lock = arguments.Has(kMachineLock) ? arguments.Paths(kMachineLock).back()
                                                   : fs::path(kMachineLock.fallback);
  double gigabytes = 0;
  const bool is_number = absl::SimpleAtod(arguments.Text(kMinFreeDisk), &gigabytes);
  if (!is_number || std::isnan(gigabytes) || gigabytes < 0 || gigabytes > 1e9) {
    return arguments.Refuse(kMinFreeDisk, "a number of gigabytes, such as 20");
  }
  setup.min_free_disk_bytes = static_cast<uint64_t>(gigabytes * 1e9);
  if (arguments.Has(kCacheDir)) {
    ASSIGN_OR_RETURN(setup.cache, arguments.Path(kCacheDir));
    return setup;
  }
  // Each installation decides for itself which commits are trusted, so two share no cache.
  ASSIGN_OR_RETURN(const Folders folders, Folders::Open());
  setup.cache = folders.cache / "runners" /
                (credentials.certificate().identity.name + "-" +
                 Sha256(credentials.authority()).substr(0, 8));
  return setup;
}

absl::Status RunRemote(Arguments& arguments) {
  ASSIGN_OR_RETURN(const fs::path file, arguments.Path(kConfig));
  RETURN_IF_ERROR(
      arguments.AddFile(file, Credentials::WithOptions({kCacheDir, kMinFreeDisk, kMachineLock})));
  ASSIGN_OR_RETURN(const Credentials credentials, Credentials::Read(arguments, Role::kRunner));
  RETURN_IF_ERROR(credentials.CheckNotExpired(absl::Now()));
  ASSIGN_OR_RETURN(const RunnerSetup setup, ReadSetup(arguments, credentials));
  RETURN_IF_ERROR(MakeFolders(setup.cache));
  const Stopwatch waited;
  const absl::StatusOr<FileLock> cache_lock =
      FileLock::Wait(setup.cache / "agent.lock", FileLock::Mode::kExclusive,
                     [&] { return waited.Seconds() > kWaitForCacheSeconds; });
  if (absl::IsCancelled(cache_lock.status())) {
    return Failure(
        "another agent is using {}. Stop it, or give this one another name or cache_dir.",
        setup.cache.string());
  }
  RETURN_IF_ERROR(cache_lock.status());

  const std::string& name = credentials.certificate().identity.name;
  Log("runner {}: serving {}, with the cache in {}", name, credentials.address(),
      setup.cache.string());
  ControllerChannel controller(credentials);
  return ServeController(controller, {name, setup, [](auto...) { return false; }});
}

absl::Status Main(int argc, char** argv) {
  const CommandSyntax syntax{
      "bench-agent", "Builds and measures what a controller hands it.",
      Credentials::WithOptions({kConfig, kCacheDir, kMinFreeDisk, kMachineLock, kEmbedded}),
      "  bench-agent --config runner-1/agent.yaml"};
  ASSIGN_OR_RETURN(auto arguments, ParseCommandLine(syntax, {}, argc, argv));
  if (!arguments) return absl::OkStatus();
  CatchStopSignals();
  if (arguments->Has(kEmbedded)) return RunEmbedded(*arguments);
  if (arguments->Has(kConfig)) return RunRemote(*arguments);
  return BadInput(
      "pass --config DIR/agent.yaml. `benchctl runner add NAME --out DIR` writes that file.");
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::ExitStatus("bench-agent", bench::Main(argc, argv));
}
