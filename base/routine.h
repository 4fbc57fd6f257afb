#pragma once

#include <condition_variable>
#include <thread>

#include "base/log.h"

namespace bench {

// Does `work` again and again on a thread of its own, until it is destroyed. The log says when the
// work starts to fail, and when it recovers.
class Routine {
 public:
  using Work = std::function<absl::Status(const Cancelled&)>;

  Routine(const std::string& subject, double pause_seconds, const Work& work)
      : thread_(Repeat, subject, std::chrono::duration<double>(pause_seconds), work) {}

 private:
  static void Repeat(const std::stop_token& over, const std::string& subject,
                     std::chrono::duration<double> pause, const Work& work) {
    const Cancelled is_over = [&] { return over.stop_requested(); };
    TroubleLog trouble(subject);
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any waiter;
    do {
      const absl::Status outcome = Contained([&] { return work(is_over); });
      if (!is_over()) trouble.Note(outcome);
    } while (!waiter.wait_for(lock, over, pause, is_over));
  }

  std::jthread thread_;
};

}  // namespace bench
