#pragma once

#include <chrono>
#include <mutex>

#include "agent/store/proxy.h"

namespace bench {

// Counts a proxy's traffic while it is on, and says how long to hold it up. Any thread may call it.
class Meter {
 public:
  using Clock = std::chrono::steady_clock;
  using Delay = std::optional<Clock::time_point>;

  explicit Meter(const ProxyRules& rules) : rules_(rules) {}

  void Start() {
    const std::lock_guard lock(mutex_);
    for (const char* name : kStoreMetrics) counts_[name] = 0;
    is_on_ = true;
  }

  std::map<std::string, double> Stop() {
    const std::lock_guard lock(mutex_);
    is_on_ = false;
    return counts_;
  }

  Delay CountRequest(const char* kind) {
    const std::lock_guard lock(mutex_);
    if (!is_on_) return std::nullopt;
    ++counts_["store_requests"];
    ++counts_[kind];
    if (rules_.latency_seconds == 0) return std::nullopt;
    return Clock::now() + Span(rules_.latency_seconds);
  }

  Delay CountBytes(const char* direction, size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (!is_on_) return std::nullopt;
    counts_[direction] += static_cast<double>(bytes);
    if (rules_.bytes_per_second == 0) return std::nullopt;
    return line_free_ = std::max(line_free_, Clock::now()) +
                        Span(static_cast<double>(bytes) / rules_.bytes_per_second);
  }

 private:
  static Clock::duration Span(double seconds) {
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  }

  const ProxyRules& rules_;
  std::mutex mutex_;
  bool is_on_ = false;
  std::map<std::string, double> counts_;
  Clock::time_point line_free_;
};

}  // namespace bench
