#include "client/embedded_services.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <thread>

#include "base/signals.h"
#include "base/stopwatch.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace bench {
namespace {

constexpr double kStartSeconds = 60;
constexpr double kEndSeconds = 90;

bool IsListening(const std::string& address) {
  sockaddr_un target{.sun_family = AF_UNIX};
  address.substr(address.find(':') + 1).copy(target.sun_path, sizeof target.sun_path - 1);
  const UniqueFd probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return connect(probe.get(), reinterpret_cast<const sockaddr*>(&target), sizeof target) == 0;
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
  // The service inherits the lock, so no second one can start in between.
  ASSIGN_OR_RETURN(Child child, Child::Start({{ProgramFolder() / program, "--embedded"}},
                                             {-1, log.get(), log.get(), taken->fd()}));
  children_.push_back(child.Detach());
  return true;
}

absl::Status EmbeddedServices::StartController() {
  bool started = false;
  for (const Stopwatch waited; !IsListening(address_) && waited.Seconds() < kStartSeconds;
       SleepBriefly()) {
    if (!started) {
      ASSIGN_OR_RETURN(started, Start("bench-controller", folders_.ControllerLock()));
    } else if (waitpid(children_.back(), nullptr, WNOHANG) != 0) {
      const auto lines = Split(ReadSystemFile(folders_.LogOf("bench-controller")), '\n');
      return Failure("the controller did not start. {}", lines.empty() ? "" : lines.back());
    }
  }
  if (IsListening(address_)) return absl::OkStatus();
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
