#pragma once

#include "base/stopwatch.h"
#include "controller/github/context.h"
#include "proto/history.pb.h"

namespace bench::github {

// Tells the pull request of a commit in which the watcher has confirmed a regression, once.
class Announcer {
 public:
  explicit Announcer(const Context& context) : context_(context) {}

  // To be called again and again.
  absl::Status Round();

 private:
  using Changes = std::vector<v1::history::Change>;

  absl::Status Announce(const std::string& commit, const Changes& changes) const;

  const Context& context_;
  std::optional<Stopwatch> since_failure_;
  absl::Status last_outcome_;
};

}  // namespace bench::github
