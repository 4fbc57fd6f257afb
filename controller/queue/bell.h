#pragma once

#include <absl/time/time.h>

#include <condition_variable>
#include <mutex>

namespace bench {

// Wakes threads that wait for a change. Read `Rings` before looking at the state, and no change in
// between is missed.
class Bell {
 public:
  uint64_t Rings() {
    const std::lock_guard lock(mutex_);
    return rings_;
  }
  void Wait(uint64_t heard, absl::Duration limit) {
    std::unique_lock lock(mutex_);
    rung_.wait_for(lock, absl::ToChronoMilliseconds(limit), [&] { return rings_ != heard; });
  }
  void Ring() {
    const std::lock_guard lock(mutex_);
    ++rings_;
    rung_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable rung_;
  uint64_t rings_ = 0;
};

}  // namespace bench
