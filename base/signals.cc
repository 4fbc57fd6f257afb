#include "base/signals.h"

#include <atomic>
#include <csignal>

namespace bench {
namespace {

std::atomic<bool> stop_requested = false;

void RequestStop(int /*signal*/) { stop_requested = true; }

}  // namespace

void CatchStopSignals() {
  std::signal(SIGINT, RequestStop);
  std::signal(SIGTERM, RequestStop);
  // Under nohup, a closed terminal must not stop the work.
  if (std::signal(SIGHUP, RequestStop) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
}

bool StopRequested() { return stop_requested; }

}  // namespace bench
