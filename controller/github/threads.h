#pragma once

#include "controller/github/run_state.h"

namespace bench::github {

// Notes that the pull request's comment may have to change.
void ReviseThread(GithubRecords& records, int64_t pull);

// Keeps each pull request's one comment in step with its latest command. The text is derived from
// the jobs each time, so after an outage or a crash only the present state is posted.
class Threads {
 public:
  explicit Threads(const Context& context) : context_(context) {}
  absl::Status Publish(const record::Thread& thread);

 private:
  struct Posted {
    std::string stage;
    std::string body;
    Stopwatch since;
  };
  using Shown = CommandState::Part;

  absl::StatusOr<std::vector<Shown>> LatestRuns(int64_t pull) const;
  // The open jobs that explain the latest command's regressions. It queues them if need be.
  absl::StatusOr<std::vector<int64_t>> OpenExplanations(const std::vector<Shown>& runs) const;
  absl::StatusOr<std::string> Compose(const CommandState& command,
                                      const std::vector<Shown>& runs) const;
  absl::Status Post(const record::Thread& thread, const std::string& body) const;

  const Context& context_;
  std::map<int64_t, Posted> posted_;  // Of the open threads.
};

}  // namespace bench::github
