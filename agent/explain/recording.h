#pragma once

#include <string>
#include <vector>

#include "agent/explain/perf.h"
#include "agent/explain/stack_reader.h"
#include "agent/job_context.h"
#include "security/sandbox/sandbox.h"

namespace bench {

// The samples of one harness process, with all that it starts.
class Recording {
 public:
  // By CLOCK_MONOTONIC, in nanoseconds.
  using Span = std::pair<int64_t, int64_t>;

  static absl::StatusOr<Recording> Create(TemporaryFolder folder, const Sampling& sampling);

  // As CaseEnvironment::instrument.
  std::string Instrument(Sandbox& sandbox);

  // Once the process has ended, and while its folders are still there. The spans must be in order.
  // perf then reads the binaries under test, so it runs in a sandbox like theirs.
  absl::StatusOr<ProcessSamples> Read(const JobContext& job, const std::vector<Span>& spans) const;

 private:
  Recording(TemporaryFolder folder, const Sampling& sampling)
      : folder_(std::move(folder)), sampling_(sampling) {}

  fs::path Timelines() const { return folder_.path() / "timelines"; }
  fs::path Data() const { return folder_.path() / "perf.data"; }
  StackReader NewReader() const;

  TemporaryFolder folder_;
  Sampling sampling_;
  Sandbox sandbox_;  // The harness's.
};

}  // namespace bench
