#include "agent/running_job.h"

#include <fstream>

#include "base/digest.h"
#include "base/log.h"
#include "base/pause.h"
#include "proto/call.h"
#include "proto/services.grpc.pb.h"
#include "security/pki/signature.h"

namespace bench {
namespace {

constexpr double kTransferRetrySeconds = 0.25;

}  // namespace

RunningJob::RunningJob(ControllerChannel& controller, v1::RunnerOrder order,
                       const RunnerSetup& setup)
    : controller_(controller),
      order_(std::move(order)),
      journal_(order_.attempt().job(), order_.spec()) {
  Log("job {} attempt {}: started", order_.attempt().job(), order_.attempt().number());
  done_ = std::async(std::launch::async, &RunningJob::Work, this, setup);
}

void RunningJob::Work(const RunnerSetup& setup) {
  const auto download = [&](auto& tree, auto& archive) {
    return DownloadTree(tree, archive, setup.limits.disk_bytes);
  };
  const v1::Ending ending = RunJob({order_.spec(), journal_, cancelled_, download,
                                    std::bind_front(&RunningJob::PutArtifact, this)},
                                   setup);
  const KeyPair signer = controller_.OwnKeyPair().value_or(setup.local_signer);
  journal_.End(ending, order_.attempt().number(), signer.certificate,
               [&](const std::string& statement) { return Sign(signer.key, statement); });
}

RunningJob::~RunningJob() {
  stopping_ = true;
  done_.wait();
  Log("job {} attempt {}: ended", order_.attempt().job(), order_.attempt().number());
}

// These two wait for a controller that is away. If the attempt is over by then, the job gets
// stopped.
absl::Status RunningJob::DownloadTree(const std::string& tree, const fs::path& archive,
                                      int64_t max_bytes) {
  v1::TreeRequest request;
  *request.mutable_attempt() = order_.attempt();
  request.set_tree(tree);
  while (true) {
    Call call(cancelled_);
    const auto stub = v1::Runners::NewStub(controller_.Get());
    const auto reader = stub->GetTree(call.context(), request);
    std::ofstream file(archive, std::ios::binary);
    absl::Status written;
    for (v1::ArchivePiece piece; reader->Read(&piece);) {
      if (written.ok() && !(file << piece.data() << std::flush))
        written = SystemError("write " + archive.string());
      // A small commit can name one tree a billion times.
      if (file.tellp() > max_bytes) written = Failure("the sources are larger than max_disk_gb.");
      if (!written.ok()) call.context()->TryCancel();
    }
    const absl::Status received = call.Outcome(reader->Finish());
    RETURN_IF_ERROR(written);
    if (received.ok() || absl::IsCancelled(received)) return received;
    if (!absl::IsUnavailable(received))
      return Outage("cannot download the sources: {}", Message(received));
    RETURN_IF_ERROR(Pause(kTransferRetrySeconds, cancelled_));
  }
}

absl::StatusOr<std::string> RunningJob::PutArtifact(const std::string& data) {
  v1::Artifact artifact;
  *artifact.mutable_attempt() = order_.attempt();
  artifact.set_data(data);
  while (true) {
    Call call(cancelled_);
    v1::Nothing reply;
    const absl::Status sent = call.Outcome(
        v1::Runners::NewStub(controller_.Get())->PutArtifact(call.context(), artifact, &reply));
    if (sent.ok()) return Sha256(data);
    if (absl::IsCancelled(sent)) return sent;
    if (!absl::IsUnavailable(sent) || call.was_answered())
      return Outage("the controller did not keep a profile: {}", Message(sent));
    RETURN_IF_ERROR(Pause(kTransferRetrySeconds, cancelled_));
  }
}

}  // namespace bench
