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
    if (usage && !mark.is_start) usage->Stop(mark.calls);
    if (store) store->SwitchMeter(mark.is_start);
    if (peak) mark.is_start ? peak->StartTimedPart() : peak->StopTimedPart();
    if (usage && mark.is_start) usage->Start();
  }

  std::optional<Peak> peak;
  std::optional<UsageMeter> usage;
  std::optional<ProxyListener> store;
};

bool IsDue(const auto& meter) {
  return meter && meter->due() && std::chrono::steady_clock::now() >= *meter->due();
}

// Runs until the command ends or breaks a limit, or the agent hangs up.
Ending Supervise(pid_t command, int child_signals, Watch& watch, Marks marks, Meters& meters) {
  using Clock = std::chrono::steady_clock;
  std::optional<Peak>& peak = meters.peak;

  Ending ending{.wait_status = SIGKILL};
  for (auto checked = Clock::now(); ending.breach == Breach::kNone;) {
    const auto sample_at = (peak ? peak->due() : std::nullopt).value_or(checked + kCheckEvery);
    const auto look_at = (meters.usage ? meters.usage->due() : std::nullopt).value_or(sample_at);
    const auto wait =
        std::chrono::ceil<std::chrono::milliseconds>(std::min(sample_at, look_at) - Clock::now());
    std::array<pollfd, 3> ready{
        {{kControlFd, POLLIN}, {child_signals, POLLIN}, {marks.fd(), POLLIN}}};
    const int events = poll(ready.data(), ready.size(),
                            static_cast<int>(std::clamp(wait, {}, kCheckEvery).count()));
    if (events < 0) continue;
    if (IsDue(peak)) peak->Look();
    // At a mark or a pause, the threads are not at work.
    if (events == 0 && IsDue(meters.usage)) meters.usage->Look();
    if (ready[2].revents != 0) marks.Take([&](const Mark& mark) { meters.ActOn(mark); });
    signalfd_siginfo signal{};
    if (ready[1].revents != 0 && read(child_signals, &signal, sizeof signal) > 0) {
      int status = 0;
      for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended != command) continue;
        return {.wait_status = status, .breach = watch.Check(), .leftovers = watch.processes()};
      }
    }
    if (ready[0].revents != 0) {
      char request = 0;
      if (read(kControlFd, &request, 1) != 1) break;
      if (request == kResume) ending.breach = watch.Resume();
      if (ending.breach != Breach::kNone) break;
      std::optional<StepUsage> step;
      if (meters.usage && request == kResume) meters.usage->BeginStep();
      if (meters.usage && request == kPause) step = meters.usage->EndStep();
      if (request != kStartWork) SignalAll(command, request == kPause ? SIGSTOP : SIGCONT);
      if (request == kPause) watch.Pause();
      if (peak && request == kPause) peak->Pause();
      if (peak && request == kResume) peak->Resume();
      if (peak && request == kStartWork) peak->StartWork();
      step ? send(kControlFd, &*step, sizeof *step, MSG_NOSIGNAL)
           : send(kControlFd, &request, 1, MSG_NOSIGNAL);
    }
    if (Clock::now() - checked < kCheckEvery) continue;
    ending.breach = watch.Check();
    checked = Clock::now();
  }
  return ending;
}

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
  Ending ending = Supervise(command, child_signals, watch, Marks(marks[0]), meters);
  SignalAll(command, SIGKILL);
  for (pid_t ended = 0; (ended = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (ended > 0) continue;
    if (getpid() != 1) KillAdoptedChildren();
    waitpid(-1, nullptr, 0);
  }
  rusage children{};
  getrusage(RUSAGE_CHILDREN, &children);
  if (meters.peak) ending.peak_bytes = meters.peak->Bytes(children.ru_maxrss * 1024);
  send(kControlFd, &ending, sizeof ending, MSG_NOSIGNAL);
  // Closing with a request unread would reset the socket, and lose that message.
  shutdown(kControlFd, SHUT_RD);
  for (char request = 0; recv(kControlFd, &request, 1, MSG_DONTWAIT) > 0;) {
  }
  return 0;
}

}  // namespace
}  // namespace bench::launcher

int main(int argc, char** argv) { return argc < 2 ? 2 : bench::launcher::Launch(argv + 1); }
