// A repository that a mirror fetches from. No lock is held meanwhile, so one that stalls holds up
// only its own caller.
#pragma once

#include "base/git.h"
#include "proto/job.pb.h"

namespace bench {

class Remote {
 public:
  // `settings` give the time that each call may take.
  Remote(fs::path mirror, std::string address, const v1::Settings& settings, Cancelled cancelled)
      : mirror_(std::move(mirror)),
        address_(std::move(address)),
        timeout_seconds_(settings.step_timeout_seconds()),
        cancelled_(std::move(cancelled)) {}

  // What `git ls-remote --symref` says of that ref.
  absl::StatusOr<std::string> List(const std::string& name);
  absl::Status Fetch(const std::vector<std::string>& refspecs);
  // Gives false if the repository has no `name`.
  absl::StatusOr<bool> FetchIfThere(const std::string& refspec, const std::string& name);

  // Whether a call stalled or ran out of time. Another try would double the wait.
  bool has_timed_out() const { return has_timed_out_; }

 private:
  absl::StatusOr<std::string> Ask(const std::vector<std::string>& arguments);

  fs::path mirror_;
  std::string address_;
  double timeout_seconds_;
  Cancelled cancelled_;
  bool has_timed_out_ = false;
};

}  // namespace bench
