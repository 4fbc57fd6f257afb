#pragma once

#include <mutex>

#include "base/stopwatch.h"
#include "controller/jobs/submitter.h"

namespace bench {

// The heads of some projects' default branches, as jobs that build them and write their fixtures.
// Idle runners do those for their caches (docs/operating.md).
class Heads {
 public:
  Heads(Submitter& submitter, double poll_seconds)
      : submitter_(submitter), poll_seconds_(poll_seconds) {}

  // Before the first step. The first call for a project decides its settings.
  void Follow(const std::string& project, const v1::Settings& settings);
  // To be called again and again, from one thread.
  absl::Status Step(const Cancelled& cancelled);
  // Any thread may ask.
  std::vector<v1::JobSpec> Specs() const;

 private:
  Submitter& submitter_;
  double poll_seconds_;
  std::map<std::string, v1::Submission> followed_;
  Stopwatch since_poll_;
  absl::Status last_poll_;
  mutable std::mutex mutex_;
  std::map<std::string, v1::JobSpec> specs_;
};

}  // namespace bench
