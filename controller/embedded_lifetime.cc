#include "controller/embedded_lifetime.h"

#include <absl/time/clock.h>

#include "base/log.h"
#include "base/signals.h"
#include "base/stopwatch.h"

namespace bench {
namespace {

// Removing a large build folder takes a while.
constexpr double kAgentExitSeconds = 60;

}  // namespace

bool EmbeddedLifetime::StopIfUnneeded() {
  const std::lock_guard lock(mutex_);
  if (stopping_) return true;
  // With the clients locked out first, none can add a job after the look at the queue.
  auto clients = FileLock::Try(folders_.ClientsLock(), FileLock::Mode::kExclusive);
  const bool state_was_removed = !IsFolder(folders_.state);
  if (!state_was_removed) {
    if (!clients.ok() || !clients->has_value() || !queue_.IsEmpty().value_or(true)) return false;
    clients_kept_out_ = *std::move(clients);
  }
  stopping_ = true;
  queue_.AnnounceChange();
  return true;
}

void EmbeddedLifetime::Wait() {
  while (!StopRequested()) {
    const uint64_t seen = queue_.Changes();
    if (StopIfUnneeded()) return;
    if (const absl::Status expired = queue_.ExpireLeases(absl::Now()); !expired.ok()) {
      Log("{}", Message(expired));
    }
    // With neither a client to start one nor an agent, nothing would ever work through the queue.
    if (!FileLock::IsHeld(folders_.ClientsLock()) && !FileLock::IsHeld(folders_.AgentLock())) break;
    queue_.WaitForChange(seen, absl::Seconds(1));
  }
  stopping_ = true;
  queue_.AnnounceChange();
}

void EmbeddedLifetime::WaitForAgent() const {
  const Stopwatch waited;
  std::ignore = FileLock::Wait(folders_.AgentLock(), FileLock::Mode::kExclusive,
                               [&] { return waited.Seconds() > kAgentExitSeconds; });
}

}  // namespace bench
