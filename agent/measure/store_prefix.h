#pragma once

#include "agent/measure/harness.h"

namespace bench {

// A prefix in the store that is one attempt's alone. The cache has a note of it before anything is
// written there, so that the next job removes what a killed agent left.
class StorePrefix {
 public:
  static absl::StatusOr<std::unique_ptr<StorePrefix>> Claim(const JobContext& job,
                                                            const Cache& cache,
                                                            const JobStore& store,
                                                            const Harness& cleaner);
  // Removes all that is noted, also if the job was cancelled.
  ~StorePrefix();

  const std::string& folder() const { return noted_.back(); }

 private:
  StorePrefix(const JobContext& job, const Cache& cache, const JobStore& store,
              const Harness& cleaner)
      : job_(job), cache_(cache), store_(store), cleaner_(cleaner) {}

  const JobContext& job_;
  const Cache& cache_;
  const JobStore& store_;
  const Harness& cleaner_;
  std::vector<std::string> noted_;
};

}  // namespace bench
