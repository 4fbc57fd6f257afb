#pragma once

#include <vector>

#include "agent/job_context.h"

namespace bench {

// The comparison that a job continues. Old and new pairs count as one series, so the checks refuse
// whatever would make them measure different things. With nothing to take over, all of them pass.
class EarlierJob {
 public:
  static absl::StatusOr<EarlierJob> Fetch(const JobContext& job);

  absl::Status CheckMachine(const v1::Machine& machine) const;
  absl::Status CheckBuild(const v1::Build& build) const;
  absl::Status CheckCases(const std::vector<v1::Case>& cases) const;
  absl::Status CheckFixtures(const v1::Fixtures& fixtures) const;

  // So that the new job has its report, and verifies, without the earlier one.
  void CopyTo(Journal& journal) const;
  const std::vector<v1::Event>& events() const { return events_; }

 private:
  absl::Status Refuse(const std::string& cause) const;

  int64_t job_ = 0;
  std::vector<v1::Event> events_;
  // Its runners each wrote their own fixtures, and none kept the build that another made.
  bool was_in_parts_ = false;
};

}  // namespace bench
