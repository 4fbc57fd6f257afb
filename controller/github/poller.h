#pragma once

#include "base/log.h"
#include "controller/github/context.h"

namespace bench::github {

// Finds the commands that no delivery brought.
class Poller {
 public:
  explicit Poller(const Context& context) : context_(context) {}

  // The first time on a database, notes that earlier comments don't count.
  absl::Status Begin();
  // Does nothing until the interval has passed.
  void PollIfDue();

 private:
  absl::Status Poll();

  const Context& context_;
  record::Cursor cursor_;
  std::string etag_;
  std::optional<Stopwatch> since_poll_;
  bool has_failed_ = false;
  TroubleLog trouble_{"polling GitHub"};
};

}  // namespace bench::github
