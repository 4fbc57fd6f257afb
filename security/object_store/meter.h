#pragma once

#include <chrono>
#include <condition_variable>

#include "security/object_store/proxy.h"

namespace bench {

// Counts and delays a proxy's traffic, while it is on. Any thread may call it.
class Meter {
 public:
  explicit Meter(const ProxyRules& rules) : rules_(rules) {}

  void Start() {
    const std::lock_guard lock(mutex_);
    for (const char* name : kStoreMetrics) counts_[name] = 0;
    is_on_ = true;
  }

  // Ends every delay too.
  std::map<std::string, double> Stop() {
    const std::lock_guard lock(mutex_);
    is_on_ = false;
    stopped_.notify_all();
    return counts_;
  }

  void PassRequest(const char* kind) {
    std::unique_lock lock(mutex_);
    if (!is_on_) return;
    ++counts_["store_requests"];
    ++counts_[kind];
    if (rules_.latency_seconds > 0) Wait(lock, Clock::now() + Span(rules_.latency_seconds));
  }

  void PassBytes(const char* direction, size_t bytes) {
    std::unique_lock lock(mutex_);
    if (!is_on_) return;
    counts_[direction] += static_cast<double>(bytes);
    if (rules_.bytes_per_second == 0) return;
    line_free_ = std::max(line_free_, Clock::now()) +
                 Span(static_cast<double>(bytes) / rules_.bytes_per_second);
    Wait(lock, line_free_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  static Clock::duration Span(double seconds) {
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  }
  void Wait(std::unique_lock<std::mutex>& lock, Clock::time_point until) {
    stopped_.wait_until(lock, until, [&] { return !is_on_; });
  }

  const ProxyRules& rules_;
  std::mutex mutex_;
  std::condition_variable stopped_;
  bool is_on_ = false;
  std::map<std::string, double> counts_;
  Clock::time_point line_free_;
};

}  // namespace bench
