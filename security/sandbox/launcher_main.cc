// bench-launcher PROGRAM ARGUMENT...
//
// The first process of a sandbox. It starts the command, stops and continues all of its processes
// on request, holds them to their limits, and reports what they use. The agent cannot take their
// peak memory itself: a child inherits its parent's peak, and a PID namespace's init hides that of
// its children.
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "security/sandbox/launcher_confine.h"
#include "security/sandbox/launcher_listener.h"
#include "security/sandbox/launcher_marks.h"
#include "security/sandbox/launcher_peak.h"
#include "security/sandbox/launcher_usage.h"
#include "security/sandbox/launcher_watch.h"

namespace bench::launcher {
namespace {

constexpr int kCannotStart = 127;
constexpr std::chrono::milliseconds kCheckEvery(100);

// As init, -1 reaches every process of the namespace at once, whatever its group or session.
void SignalAll(pid_t command, int signal) { kill(getpid() == 1 ? -1 : -command, signal); }

// Without a namespace, a daemon leaves the group, but falls to us as the subreaper.
void KillAdoptedChildren() {
  DIR* processes = opendir("/proc");
  if (processes == nullptr) return;
  while (const dirent* entry = readdir(processes)) {
    const auto pid = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (pid > 0 && waitpid(pid, nullptr, WNOHANG) == 0) kill(pid, SIGKILL);
  }
  closedir(processes);
}

// All that measures the command, as far as its limits ask for it.
struct Meters {
  // The counters come closest to the work. They also note the times that bound a sampler's samples.
  void ActOn(const Mark& mark) {
    const bool is_start = mark.kind == Mark::Kind::kStart;
    waits += mark.kind == Mark::Kind::kWait ? 1 : 0;
    if (!is_start && mark.kind != Mark::Kind::kStop) return;
    if (usage && !is_start) usage->Stop(mark.calls);
    if (store) store->SwitchMeter(is_start);
    if (peak) is_start ? peak->StartTimedPart() : peak->StopTimedPart();
    if (usage && is_start) usage->Start();
  }

  int waits = 0;  // In this step.
  std::optional<Peak> peak;
  std::optional<UsageMeter> usage;
  std::optional<ProxyListener> store;
};

bool IsDue(const auto& meter) {
  return meter && meter->due() && std::chrono::steady_clock::now() >= *meter->due();
}

void Tell(const auto& message) { send(kControlFd, &message, sizeof message, MSG_NOSIGNAL); }

// Serves the agent's requests and the command's marks.
class Supervisor {
 public:
  Supervisor(pid_t command, Watch& watch, Marks marks, Meters& meters)
      : command_(command), watch_(watch), marks_(marks), meters_(meters) {}

  // Until the command ends or breaks a limit, or the agent hangs up.
  Ending Run(int child_signals) {
    Ending ending{.wait_status = SIGKILL};
    for (auto checked = Clock::now(); ending.breach == Breach::kNone;) {
      std::array<pollfd, 3> ready{
          {{kControlFd, POLLIN}, {child_signals, POLLIN}, {is_held_ ? -1 : marks_.fd(), POLLIN}}};
      const int events = poll(ready.data(), ready.size(), MillisecondsUntil(checked + kCheckEvery));
      if (events < 0) continue;
      if (!is_held_ && IsDue(meters_.peak)) meters_.peak->Look();
      // At a mark or a pause, the threads are not at work.
      if (!is_held_ && events == 0 && IsDue(meters_.usage)) meters_.usage->Look();
      if (ready[2].revents != 0) TakeMark();
      signalfd_siginfo signal{};
      if (ready[1].revents != 0 && read(child_signals, &signal, sizeof signal) > 0) {
        int status = 0;
        for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
          if (ended != command_) continue;
          return {.wait_status = status, .breach = watch_.Check(), .leftovers = watch_.processes()};
        }
      }
      if (ready[0].revents != 0) {
        char request = 0;
        if (read(kControlFd, &request, 1) != 1) break;
        ending.breach = Serve(request);
      }
      if (ending.breach != Breach::kNone || Clock::now() - checked < kCheckEvery) continue;
      ending.breach = watch_.Check();
      checked = Clock::now();
    }
    return ending;
  }

 private:
  using Clock = std::chrono::steady_clock;

  // Or until a meter is due before that.
  int MillisecondsUntil(Clock::time_point next) const {
    if (!is_held_ && meters_.peak) next = std::min(next, meters_.peak->due().value_or(next));
    if (!is_held_ && meters_.usage) next = std::min(next, meters_.usage->due().value_or(next));
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(next - Clock::now());
    return static_cast<int>(std::clamp(wait, {}, kCheckEvery).count());
  }

  void TakeMark() {
    const std::optional<Mark> mark = marks_.Take();
    if (!mark) return;
    meters_.ActOn(*mark);
    is_held_ = holds_ && mark->kind == Mark::Kind::kWait;
    if (!is_held_) return marks_.Answer();
    Stop();
    Tell(kHeld);
  }

  Breach Serve(char request) {
    if (request == kPause) {
      EndStep();
      return Breach::kNone;
    }
    if (request == kStartWork) {
      if (meters_.peak) meters_.peak->StartWork();
    } else {
      if (const Breach breach = watch_.Resume(); breach != Breach::kNone) return breach;
      if (request != kRelease) BeginStep(/*holds=*/request == kResumeWithHolds);
      SignalAll(command_, SIGCONT);
      if (std::exchange(is_held_, false)) marks_.Answer();
    }
    Tell(request);
    return Breach::kNone;
  }

  void BeginStep(bool holds) {
    holds_ = holds;
    if (meters_.usage) meters_.usage->BeginStep();
    if (meters_.peak) meters_.peak->Resume();
  }

  void EndStep() {
    std::optional<StepUsage> step;
    if (meters_.usage) step = meters_.usage->EndStep();
    Stop();
    if (meters_.peak) meters_.peak->Pause();
    if (!step) return Tell(kPause);
    step->waits = std::exchange(meters_.waits, 0);
    if (meters_.peak) step->peak_bytes = meters_.peak->Bytes(0);
    Tell(*step);
  }

  void Stop() {
    SignalAll(command_, SIGSTOP);
    watch_.Pause();
  }

  pid_t command_;
  Watch& watch_;
  Marks marks_;
  Meters& meters_;
  bool holds_ = false;
  bool is_held_ = false;
};

int Launch(char** arguments) {
  Limits limits;
  if (recv(kControlFd, &limits, sizeof limits, 0) != sizeof limits) {
    std::perror("reading the limits");
    return kCannotStart;
  }
  Meters meters;
  if (limits.wants_listener) meters.store = ProxyListener::HandOver();
  if (limits.wants_listener && !meters.store) {
    std::perror("listening for the object store's requests");
    return kCannotStart;
  }
  Watch watch(limits);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_DUMPABLE, 0);  // The command can neither trace us nor open our descriptors.
  const rlimit no_core_files{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_files);
  fcntl(kControlFd, F_SETFD, FD_CLOEXEC);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  const int child_signals = signalfd(-1, &signals, SFD_CLOEXEC);

  std::array<int, 2> marks{-1, -1};
  const bool is_ready = child_signals >= 0 &&
                        (!limits.wants_usage ||
                         socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, marks.data()) == 0);
  const pid_t command = is_ready ? fork() : -1;
  if (command == 0) {
    setpgid(0, 0);
    sigprocmask(SIG_UNBLOCK, &signals, nullptr);
    if (limits.wants_usage) dup2(marks[1], kMarksFd);
    if (Confine(limits)) execv(arguments[0], arguments);
  }
  if (command <= 0) {
    std::perror(arguments[0]);
    return kCannotStart;
  }
  setpgid(command, command);  // Here too, in case a request comes before the child has run.

  if (limits.wants_peak) meters.peak.emplace(command);
  if (limits.wants_usage) {
    close(marks[1]);
    meters.usage.emplace(command);
  }
  Ending ending = Supervisor(command, watch, Marks(marks[0]), meters).Run(child_signals);
  SignalAll(command, SIGKILL);
  for (pid_t ended = 0; (ended = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (ended > 0) continue;
    if (getpid() != 1) KillAdoptedChildren();
    waitpid(-1, nullptr, 0);
  }
  rusage children{};
  getrusage(RUSAGE_CHILDREN, &children);
  if (meters.peak) ending.peak_bytes = meters.peak->Bytes(children.ru_maxrss * 1024);
  Tell(ending);
  // Closing with a request unread would reset the socket, and lose that message.
  shutdown(kControlFd, SHUT_RD);
  for (char request = 0; recv(kControlFd, &request, 1, MSG_DONTWAIT) > 0;) {
  }
  return 0;
}

}  // namespace
}  // namespace bench::launcher

int main(int argc, char** argv) { return argc < 2 ? 2 : bench::launcher::Launch(argv + 1); }
