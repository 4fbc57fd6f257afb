#pragma once

#include <atomic>
#include <future>

#include "agent/job_runner.h"
#include "proto/call.h"
#include "proto/services.grpc.pb.h"
#include "security/pki/controller_channel.h"

namespace bench {

// An attempt on a thread of its own. Ending it stops the work, and waits for the clean-up.
class RunningJob {
 public:
  RunningJob(ControllerChannel& controller, v1::RunnerOrder order, const RunnerSetup& setup);
  ~RunningJob();

  Journal& journal() { return journal_; }
  // Gives whether it has ended.
  bool WaitForEnd(std::chrono::milliseconds limit) const {
    return done_.wait_for(limit) == std::future_status::ready;
  }

 private:
  void Work(const RunnerSetup& setup);
  // Repeats the call while the controller is away. If the attempt is over by then, the job gets
  // stopped. `what` reads on from "cannot".
  absl::Status Persist(const char* what,
                       const std::function<absl::Status(Call&, v1::Runners::Stub&)>& call);
  absl::StatusOr<v1::SharedBuilds> ShareBuilds(const std::string& side);
  absl::StatusOr<std::vector<v1::Event>> EarlierEvents();
  absl::StatusOr<v1::Secrets> AwaitSecrets();
  absl::Status PutPiece(const v1::BuildPiece& piece, const fs::path& archive);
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
