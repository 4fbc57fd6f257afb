#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "base/file_lock.h"
#include "base/folders.h"
#include "controller/queue/queue.h"

namespace bench {

// Decides when an embedded controller ends: once its queue is empty and no client holds the
// clients' lock. It then keeps that lock itself, so a new client waits, and starts a new one.
class EmbeddedLifetime {
 public:
  EmbeddedLifetime(const Folders& folders, Queue& queue) : folders_(folders), queue_(queue) {}

  bool is_stopping() const { return stopping_; }
  // Looks after the leases until it is time to stop, or a stop signal comes.
  void Wait();
  // Returns whether the controller is stopping.
  bool StopIfUnneeded();
  // While the server still answers, so that the agent hears that it should end.
  void WaitForAgent() const;

 private:
  const Folders& folders_;
  Queue& queue_;
  std::mutex mutex_;
  std::optional<FileLock> clients_kept_out_;
  std::atomic<bool> stopping_ = false;
};

}  // namespace bench
