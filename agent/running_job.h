#pragma once

#include <atomic>
#include <future>

#include "agent/job_runner.h"
#include "security/pki/controller_channel.h"

namespace bench {

// An attempt on a thread of its own. Ending it stops the work, and waits for the clean-up.
class RunningJob {
 public:
  RunningJob(ControllerChannel& controller, v1::RunnerOrder order, const RunnerSetup& setup);
  ~RunningJob();

  Journal& journal() { return journal_; }
  void WaitForEnd(std::chrono::milliseconds limit) const { done_.wait_for(limit); }

 private:
  void Work(const RunnerSetup& setup);
  absl::StatusOr<std::string> PutArtifact(const std::string& data);
  absl::Status DownloadTree(const std::string& tree, const fs::path& archive, int64_t max_bytes);

  ControllerChannel& controller_;
  v1::RunnerOrder order_;
  Journal journal_;
  std::atomic<bool> stopping_ = false;
  Cancelled cancelled_ = [this] { return stopping_.load(); };
  std::future<void> done_;
};

}  // namespace bench
