#include <absl/time/clock.h>

#include <cstdlib>

#include "agent/controller_link.h"
#include "base/digest.h"
#include "base/file_lock.h"
#include "base/folders.h"
#include "base/log.h"
#include "base/signals.h"
#include "base/stopwatch.h"
#include "flags/cache.h"
#include "flags/credentials.h"
#include "security/pki/signature.h"
#include "security/preflight/machine.h"

namespace bench {
namespace {

const Option kConfig{"--config", "FILE", "The agent.yaml that `benchctl runner add` wrote"};
const Option kEmbedded{.names = "--embedded",
                       .help = "For benchctl: serve this user's embedded controller",
                       .kind = Option::Kind::kSwitch};
const Option kMinFreeDisk{"--min-free-disk-gb", "GB", "Below it, trim the cache or take no job",
                          "5"};
// No flag, since every user of the machine could read a password in it.
const Option kProxy{.names = "proxy"};
const Option kStorage{.names = "storage", .kind = Option::Kind::kSection};

// Long enough for a client to start the controller again.
constexpr double kWaitForControllerSeconds = 30;
// An agent that was just killed holds its lock for a moment more.
constexpr double kWaitForCacheSeconds = 2;

absl::Status RunEmbedded(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const Folders folders, Folders::Open());
  RETURN_IF_ERROR(LogToFile(folders.LogOf("bench-agent")));
  ASSIGN_OR_RETURN(const std::string address, folders.ControllerAddress());
  ControllerChannel controller(address);
  const auto should_give_up = [&](bool has_job, double silent_seconds) {
    return has_job ? silent_seconds > kWaitForControllerSeconds
                   : !FileLock::IsHeld(folders.ControllerLock());
  };
  const absl::StatusOr<RunnerSetup> read = RunnerSetup::Read(arguments);
  const absl::StatusOr<KeyPair> signer = LocalSigner(folders.state).Open(absl::Now());
  RunnerSetup setup = read.value_or(RunnerSetup());
  setup.cache = folders.cache;
  setup.is_embedded = true;
  setup.state = folders.state;
  setup.fault = read.ok() ? signer.status() : read.status();
  setup.local_signer = signer.value_or(KeyPair());
  return ServeController(controller, {DescribeMachine().host(), setup, should_give_up});
}

absl::StatusOr<RunnerSetup> ReadSetup(const Arguments& arguments, const Credentials& credentials) {
  ASSIGN_OR_RETURN(RunnerSetup setup, RunnerSetup::Read(arguments));
  ASSIGN_OR_RETURN(setup.min_free_disk_bytes, arguments.Gigabytes(kMinFreeDisk, 0));
  if (arguments.Has(kStorage)) {
    ASSIGN_OR_RETURN(setup.storage, StoreGrant::Read(arguments, kStorage));
  }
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
  RETURN_IF_ERROR(arguments.AddFile(file, WithCredentialKeys(RunnerSetup::WithOptions(
                                              {kCacheDir, kMinFreeDisk, kProxy, kStorage}))));
  // Fetching takes its settings from the environment. There is no other thread yet.
  for (const char* name : {"http_proxy", "https_proxy"}) {
    if (arguments.Has(kProxy)) setenv(name, arguments.Text(kProxy).c_str(), /*replace=*/0);
  }
  ASSIGN_OR_RETURN(const Credentials credentials, ReadCredentials(arguments, Role::kRunner));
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
      WithCredentialKeys(RunnerSetup::WithOptions({kConfig, kCacheDir, kMinFreeDisk, kEmbedded})),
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
