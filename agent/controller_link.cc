#include "agent/controller_link.h"

#include <grpcpp/grpcpp.h>

#include <fstream>
#include <future>
#include <random>

#include "base/log.h"
#include "base/signals.h"
#include "proto/rpc.h"
#include "proto/services.grpc.pb.h"

namespace bench {
namespace {

using std::chrono::milliseconds;

// Seldom enough not to disturb a measurement, and often enough for progress and Ctrl-C.
constexpr milliseconds kHeartbeat(500);
constexpr milliseconds kRetryDelay(50);
constexpr std::chrono::seconds kCallTimeout(30);
constexpr std::chrono::minutes kDownloadTimeout(10);

absl::Status DownloadTree(v1::Runners::Stub& controller, const v1::TreeRequest& request,
                          const fs::path& archive, const Cancelled& cancelled) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kDownloadTimeout);
  const auto reader = controller.GetTree(&context, request);
  std::ofstream file(archive, std::ios::binary);
  for (v1::ArchivePiece piece; reader->Read(&piece);) {
    file << piece.data();
    if (cancelled()) context.TryCancel();
  }
  file.close();
  const absl::Status written = file ? absl::OkStatus() : SystemError("write " + archive.string());
  RETURN_IF_ERROR(FromRpc(reader->Finish()));
  return written;
}

// An attempt on a thread of its own. Ending it stops the work, and waits for the clean-up.
class RunningJob {
 public:
  RunningJob(v1::Runners::Stub& controller, v1::RunnerOrder order, const RunnerPaths& paths)
      : order_(std::move(order)) {
    Log("job {} attempt {}: started", attempt().job(), attempt().number());
    const Cancelled cancelled = [this] { return stopping_.load(); };
    const auto download = [this, &controller, cancelled](auto& tree, auto& archive) {
      v1::TreeRequest request;
      *request.mutable_attempt() = attempt();
      request.set_tree(tree);
      return DownloadTree(controller, request, archive, cancelled);
    };
    done_ = std::async(std::launch::async, RunJob,
                       JobContext{order_.spec(), journal_, cancelled, download}, paths);
  }

  ~RunningJob() {
    stopping_ = true;
    done_.wait();
    Log("job {} attempt {}: ended", attempt().job(), attempt().number());
  }

  const v1::Attempt& attempt() const { return order_.attempt(); }
  Journal& journal() { return journal_; }
  void WaitForEnd(milliseconds limit) const { done_.wait_for(limit); }

 private:
  v1::RunnerOrder order_;
  Journal journal_;
  std::atomic<bool> stopping_ = false;
  std::future<void> done_;
};

}  // namespace

void ServeController(const LinkSettings& settings) {
  const auto controller = v1::Runners::NewStub(OpenLocalChannel(settings.address));
  const std::string session = fmt::format("{}-{:x}", getpid(), std::random_device{}());
  std::optional<RunningJob> job;
  Stopwatch silence;
  while (!StopRequested()) {
    v1::RunnerState state;
    state.set_runner(settings.runner);
    state.set_session(session);
    if (job) {
      *state.mutable_attempt() = job->attempt();
      job->journal().AddTo(state);
    }
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + kCallTimeout);
    v1::RunnerOrder order;
    if (const grpc::Status sent = controller->Synchronize(&context, state, &order); !sent.ok()) {
      if (settings.should_give_up(job.has_value(), silence.Seconds())) {
        Log("giving up on the controller: {}", sent.error_message());
        return;
      }
      std::this_thread::sleep_for(kRetryDelay);
      continue;
    }
    silence = {};
    if (order.exit()) return;
    if (!job) {
      if (order.has_spec()) job.emplace(*controller, std::move(order), settings.paths);
    } else if (order.attempt().job() != job->attempt().job() ||
               order.attempt().number() != job->attempt().number()) {
      job.reset();
    } else if (!job->journal().Acknowledge(order.acknowledged())) {
      job->WaitForEnd(kHeartbeat);
    }
  }
}

}  // namespace bench
