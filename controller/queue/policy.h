#pragma once

#include <absl/time/time.h>

namespace bench {

struct QueuePolicy {
  int max_running_jobs = 1;
  int max_attempts = 3;
  absl::Duration lease = absl::Seconds(30);  // How long a runner may be silent.
};

inline constexpr size_t kMaxWaitingJobs = 100000;
// Of one attempt. The agent cuts its log well before this.
inline constexpr int64_t kMaxLogBytes = int64_t{16} << 20;
inline constexpr int64_t kMaxResultBytes = int64_t{256} << 20;

}  // namespace bench
