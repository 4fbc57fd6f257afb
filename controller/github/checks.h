#pragma once

#include "controller/github/context.h"

namespace bench::github {

// Keeps each run's check run, or with a token its commit status, in step with its job.
class Checks {
 public:
  explicit Checks(const Context& context) : context_(context) {}
  absl::Status Publish(record::Run run);

 private:
  absl::StatusOr<bool> IsSuperseded(const record::Run& run) const;
  absl::Status Post(const v1::JobStatus& status, record::Run& run) const;

  const Context& context_;
  std::map<int64_t, v1::JobState> posted_;  // Of the open runs.
};

}  // namespace bench::github
