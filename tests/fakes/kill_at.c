// Preloaded into a controller, it sends SIGKILL before the KILL_AT-th call that flushes, links,
// renames or removes something under the folder KILL_UNDER. It changes nothing else.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static void Step(const char* path) {
  static atomic_int steps;
  const char* folder = getenv("KILL_UNDER");
  if (strncmp(path, folder, strlen(folder)) != 0 || access(path, F_OK) != 0) return;
  if (++steps == atoi(getenv("KILL_AT"))) kill(getpid(), SIGKILL);
}

int fsync(int fd) {
  char name[64];
  char path[PATH_MAX] = "";
  snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
  if (readlink(name, path, sizeof path - 1) > 0) Step(path);
  return REAL(fsync)(fd);
}

int link(const char* from, const char* to) {
  Step(from);
  return REAL(link)(from, to);
}

int rename(const char* from, const char* to) {
  Step(from);
  return REAL(rename)(from, to);
}

int unlink(const char* path) {
  Step(path);
  return REAL(unlink)(path);
}

int remove(const char* path) {
  Step(path);
  return REAL(remove)(path);
}
