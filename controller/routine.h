#pragma once

#include <thread>

#include "base/log.h"
#include "base/pause.h"

namespace bench {

// Does `work` again and again on a thread of its own, until it is destroyed. The log says when the
// work starts to fail, and when it recovers.
class Routine {
 public:
  Routine(std::string subject, double pause_seconds,
          std::function<absl::Status(const Cancelled&)> work)
      : thread_([subject = std::move(subject), pause_seconds,
                 work = std::move(work)](const std::stop_token& over) {
          const Cancelled is_over = [&] { return over.stop_requested(); };
          TroubleLog trouble(subject);
          do {
            const absl::Status outcome = work(is_over);
            if (!is_over()) trouble.Note(outcome);
          } while (Pause(pause_seconds, is_over).ok());
        }) {}

 private:
  std::jthread thread_;
};

}  // namespace bench
