#include "security/sandbox/launcher_confine.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <initializer_list>
#include <memory>

namespace bench::launcher {
namespace {

// The kernel looks only at the low half of a process id.
scmp_arg_cmp IsLauncher(unsigned argument) { return {argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, 1}; }

bool FilterSystemCalls(bool is_pinned) {
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                      seccomp_release);
  bool is_whole = filter != nullptr;
  const auto deny = [&](int call, std::initializer_list<scmp_arg_cmp> when) {
    is_whole = is_whole && seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(EPERM), call,
                                                  when.size(), when.begin()) == 0;
  };
  // The command has the launcher's user, so it could starve the watch of descriptors or of time.
  for (const int call :
       {SCMP_SYS(prlimit64), SCMP_SYS(sched_setscheduler), SCMP_SYS(sched_setattr)}) {
    deny(call, {IsLauncher(0)});
  }
  deny(SCMP_SYS(setpriority), {IsLauncher(1)});
  deny(SCMP_SYS(setpriority), {{0, SCMP_CMP_NE, PRIO_PROCESS, 0}});
  // No namespace hides the keyring of the user's session.
  for (const int call : {SCMP_SYS(add_key), SCMP_SYS(keyctl), SCMP_SYS(request_key)})
    deny(call, {});
  // A machine that lets the agent sample must not let code under test do so.
  deny(SCMP_SYS(perf_event_open), {});
  if (is_pinned) deny(SCMP_SYS(sched_setaffinity), {});
  return is_whole && seccomp_load(filter.get()) == 0;
}

}  // namespace

bool Confine(const Limits& limits) {
  const bool is_pinned = CPU_COUNT(&limits.cpus) > 0;
  if (is_pinned && sched_setaffinity(0, sizeof limits.cpus, &limits.cpus) != 0) return false;
  if (limits.wants_small_pages) prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  if (getppid() != 1) return true;

  // Above the limit, so that the watch sees it broken. It binds no process of root's.
  const auto tasks = static_cast<rlim_t>(limits.tasks + limits.tasks / 8 + 8);
  const rlimit most_tasks{tasks, tasks};
  if (limits.tasks > 0) setrlimit(RLIMIT_NPROC, &most_tasks);
  // If memory runs out between two checks, the kernel ends these processes first.
  prctl(PR_SET_DUMPABLE, 1);  // As after exec. Until then, that file is root's.
  const int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
  dprintf(score, "1000");
  close(score);
  return FilterSystemCalls(is_pinned);
}

}  // namespace bench::launcher
