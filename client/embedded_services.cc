#include "client/embedded_services.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "base/signals.h"
#include "base/stopwatch.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace bench {
namespace {

constexpr double kStartSeconds = 60;
constexpr double kEndSeconds = 90;
// In the environment of each service, where a client can read it whatever protocol that speaks.
constexpr const char* kBuildVariable = "DELTA_BENCH_SERVICES_BUILD";

// Changes when one of the programs is built, installed or copied anew.
std::string OwnBuild() {
  std::string files;
  for (const char* program : {"bench-controller", "bench-agent"}) {
    struct stat file{};
    stat((ProgramFolder() / program).c_str(), &file);
    files += fmt::format("{}.{}.{},", file.st_ino, file.st_mtime, file.st_size);
  }
  return files;
}

// The process that listens there. 0 if it is outside of our namespace of processes.
std::optional<pid_t> Listener(const std::string& address) {
  sockaddr_un target{.sun_family = AF_UNIX};
  address.substr(address.find(':') + 1).copy(target.sun_path, sizeof target.sun_path - 1);
  const UniqueFd probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (connect(probe.get(), reinterpret_cast<const sockaddr*>(&target), sizeof target) != 0)
    return std::nullopt;
  ucred peer{};
  socklen_t size = sizeof peer;
  getsockopt(probe.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.pid;
}

// False for a process that we can't look into. The check of the protocol still applies to it.
bool IsOfAnotherBuild(pid_t service) {
  if (service <= 0) return false;
  const std::string variables = ReadSystemFile(fmt::format("/proc/{}/environ", service));
  return !variables.empty() &&
         variables.find(fmt::format("{}={}", kBuildVariable, OwnBuild())) == std::string::npos;
}

void SleepBriefly() { std::this_thread::sleep_for(std::chrono::milliseconds(3)); }

}  // namespace

absl::StatusOr<EmbeddedServices> EmbeddedServices::Attach() {
  ASSIGN_OR_RETURN(Folders folders, Folders::Open());
  ASSIGN_OR_RETURN(std::string address, folders.ControllerAddress());
  ASSIGN_OR_RETURN(FileLock presence,
                   FileLock::Wait(folders.ClientsLock(), FileLock::Mode::kShared, StopRequested));
  return EmbeddedServices(std::move(folders), std::move(address), std::move(presence));
}

absl::StatusOr<bool> EmbeddedServices::Start(const std::string& program, const fs::path& lock) {
  ASSIGN_OR_RETURN(const auto taken, FileLock::Try(lock, FileLock::Mode::kExclusive));
  if (!taken) return false;
  const fs::path log_file = folders_.LogOf(program);
  const UniqueFd log(open(log_file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!log.is_open()) return SystemError("write " + log_file.string());
  Environment variables = OwnEnvironment();
  variables[kBuildVariable] = OwnBuild();
  // The service inherits the lock, so no second one can start in between.
  ASSIGN_OR_RETURN(Child child, Child::Start({{ProgramFolder() / program, "--embedded"}, variables},
                                             {-1, log.get(), log.get(), taken->fd()}));
  children_.push_back(child.Detach());
  return true;
}

absl::StatusOr<FileLock> EmbeddedServices::AwaitTurn() const {
  return FileLock::Wait(folders_.state / "start.lock", FileLock::Mode::kExclusive, StopRequested);
}

absl::Status EmbeddedServices::TakeOver(const Notify& say) {
  ASSIGN_OR_RETURN(const FileLock turn, AwaitTurn());
  RETURN_IF_ERROR(StartControllerInTurn(/*with_agent=*/false).status());
  for (const Stopwatch waited;;) {
    const pid_t other = Listener(address_).value_or(0);
    if (!IsOfAnotherBuild(other)) return absl::OkStatus();
    say("Restarting the embedded services, which are of another build. Their jobs go on.");
    // It ends its agent, and only then stops listening.
    if (kill(other, SIGTERM) != 0 && errno != ESRCH) return SystemError("stop the controller");
    for (; Listener(address_) == other; SleepBriefly()) {
      if (StopRequested()) return Interrupted();
      if (waited.Seconds() > kEndSeconds)
        return Failure("the controller of another build does not end. Kill the process {}.", other);
    }
    // The jobs need an agent, even if this command has none of its own.
    RETURN_IF_ERROR(StartControllerInTurn(/*with_agent=*/true).status());
  }
}

absl::StatusOr<bool> EmbeddedServices::StartController() {
  ASSIGN_OR_RETURN(const FileLock turn, AwaitTurn());
  return StartControllerInTurn(/*with_agent=*/false);
}

absl::StatusOr<bool> EmbeddedServices::StartControllerInTurn(bool with_agent) {
  pid_t started = 0;
  for (const Stopwatch waited; !Listener(address_) && waited.Seconds() < kStartSeconds;
       SleepBriefly()) {
    if (started == 0) {
      ASSIGN_OR_RETURN(const bool is_ours, Start("bench-controller", folders_.ControllerLock()));
      if (!is_ours) continue;
      started = children_.back();
      // Before the controller answers, after which another build's client would start its own.
      if (with_agent) RETURN_IF_ERROR(StartAgent());
    } else if (waitpid(started, nullptr, WNOHANG) != 0) {
      const auto lines = Split(ReadSystemFile(folders_.LogOf("bench-controller")), '\n');
      return Failure("the controller did not start. {}", lines.empty() ? "" : lines.back());
    }
  }
  if (Listener(address_)) return started != 0;
  return Failure("the controller does not answer. See {}",
                 folders_.LogOf("bench-controller").string());
}

absl::Status EmbeddedServices::StartAgent() {
  return Start("bench-agent", folders_.AgentLock()).status();
}

void EmbeddedServices::AwaitEnd() {
  // Only a stopping controller holds the clients' lock alone, and it does until it has ended.
  for (const Stopwatch waited; waited.Seconds() < kEndSeconds; SleepBriefly()) {
    const auto lock = FileLock::Try(folders_.ClientsLock(), FileLock::Mode::kShared);
    if (lock.ok() && !lock->has_value()) continue;
    std::erase_if(children_, [](pid_t child) { return waitpid(child, nullptr, WNOHANG) != 0; });
    if (children_.empty()) return;
  }
}

}  // namespace bench
