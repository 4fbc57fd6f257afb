#pragma once

#include "controller/github/run_state.h"

namespace bench::github {

// Keeps each command's check run, or with a token its commit status, in step with its jobs.
class Checks {
 public:
  explicit Checks(const Context& context) : context_(context) {}
  absl::Status Publish(const record::Run& run);

 private:
  absl::StatusOr<bool> IsSuperseded(const record::Run& run) const;
  absl::Status Post(const CommandState& command, record::Run& run) const;

  const Context& context_;
  std::map<int64_t, std::string> posted_;  // The stage of each open command.
};

}  // namespace bench::github
