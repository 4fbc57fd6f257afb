#include "agent/running_job.h"

#include <fstream>

#include "base/digest.h"
#include "base/log.h"
#include "base/pause.h"
#include "security/pki/signature.h"

namespace bench {
namespace {

constexpr double kTransferRetrySeconds = 0.25;
// A controller that answers, but has a full disk, may never recover by itself.
constexpr int kMostRefusals = 240;
// A client that follows its job gives them again as soon as it has reconnected.
constexpr int kMostLooksForSecrets = 80;

std::string TitleOf(const v1::RunnerOrder& order) {
  if (!order.has_attempt())
    return fmt::format("building {} in advance", order.spec().base().commit());
  return fmt::format("job {} attempt {}", order.attempt().job(), order.attempt().number());
}

}  // namespace

RunningJob::RunningJob(ControllerChannel& controller, v1::RunnerOrder order,
                       const RunnerSetup& setup)
    : controller_(controller),
      order_(std::move(order)),
      journal_(order_.attempt().job(), order_.spec()) {
  Log("{}: started", TitleOf(order_));
  done_ = std::async(std::launch::async, &RunningJob::Work, this, setup);
}

void RunningJob::Work(const RunnerSetup& setup) {
  const auto download = [&](auto& tree, auto& archive) {
    return DownloadTree(tree, archive, setup.limits.disk_bytes);
  };
  const JobContext job{order_.spec(),
                       journal_,
                       cancelled_,
                       download,
                       std::bind_front(&RunningJob::PutArtifact, this),
                       order_.part(),
                       std::bind_front(&RunningJob::ShareBuilds, this),
                       std::bind_front(&RunningJob::PutPiece, this),
                       std::bind_front(&RunningJob::EarlierEvents, this),
                       std::bind_front(&RunningJob::AwaitSecrets, this)};
  RunJob(job, setup, [&](const v1::Ending& ending) {
    const KeyPair signer = controller_.OwnKeyPair().value_or(setup.local_signer);
    journal_.End(ending, order_.attempt().number(), signer.certificate,
                 [&](const std::string& statement) { return Sign(signer.key, statement); });
  });
}

RunningJob::~RunningJob() {
  stopping_ = true;
  done_.wait();
  Log("{}: ended", TitleOf(order_));
}

absl::Status RunningJob::Persist(
    const char* what, const std::function<absl::Status(Call&, v1::Runners::Stub&)>& call) {
  for (int refusals = 0;;) {
    Call one(cancelled_);
    absl::Status outcome = call(one, *v1::Runners::NewStub(controller_.Get()));
    if (outcome.ok() || absl::IsCancelled(outcome)) return outcome;
    if (!absl::IsUnavailable(outcome) || (one.was_answered() && ++refusals > kMostRefusals))
      return Outage("cannot {}: {}", what, Message(outcome));
    RETURN_IF_ERROR(Pause(kTransferRetrySeconds, cancelled_));
  }
}

absl::Status RunningJob::DownloadTree(const std::string& tree, const fs::path& archive,
                                      int64_t max_bytes) {
  v1::TreeRequest request;
  *request.mutable_attempt() = order_.attempt();
  request.set_tree(tree);
  absl::Status written;
  RETURN_IF_ERROR(Persist("download the sources", [&](Call& call, v1::Runners::Stub& stub) {
    const auto reader = stub.GetTree(call.context(), request);
    std::ofstream file(archive, std::ios::binary);
    for (v1::ArchivePiece piece; reader->Read(&piece);) {
      if (written.ok() && !(file << piece.data() << std::flush))
        written = SystemError("write " + archive.string());
      // A small commit can name one tree a billion times.
      if (file.tellp() > max_bytes) written = Failure("the sources are larger than max_disk_gb.");
      if (!written.ok()) call.context()->TryCancel();
    }
    const absl::Status received = call.Outcome(reader->Finish());
    return written.ok() ? received : absl::OkStatus();
  }));
  return written;
}

absl::StatusOr<std::string> RunningJob::PutArtifact(const std::string& data) {
  v1::Artifact artifact;
  *artifact.mutable_attempt() = order_.attempt();
  artifact.set_data(data);
  RETURN_IF_ERROR(Persist("store the sampled stacks", [&](Call& call, v1::Runners::Stub& stub) {
    v1::Nothing reply;
    return call.Outcome(stub.PutArtifact(call.context(), artifact, &reply));
  }));
  return Sha256(data);
}

absl::StatusOr<v1::SharedBuilds> RunningJob::ShareBuilds(const std::string& side) {
  v1::BuildClaim claim;
  *claim.mutable_attempt() = order_.attempt();
  claim.set_side(side);
  v1::SharedBuilds builds;
  RETURN_IF_ERROR(Persist("ask for the job's builds", [&](Call& call, v1::Runners::Stub& stub) {
    return call.Outcome(stub.ShareBuilds(call.context(), claim, &builds));
  }));
  return builds;
}

absl::StatusOr<std::vector<v1::Event>> RunningJob::EarlierEvents() {
  std::vector<v1::Event> events;
  RETURN_IF_ERROR(Persist("get the earlier job's pairs", [&](Call& call, v1::Runners::Stub& stub) {
    events.clear();
    const auto reader = stub.GetEarlierEvents(call.context(), order_.attempt());
    for (v1::Event event; reader->Read(&event);) events.push_back(event);
    return call.Outcome(reader->Finish());
  }));
  return events;
}

absl::StatusOr<v1::Secrets> RunningJob::AwaitSecrets() {
  v1::Secrets secrets;
  for (int looks = 0; looks < kMostLooksForSecrets; ++looks) {
    RETURN_IF_ERROR(Persist("get the job's secrets", [&](Call& call, v1::Runners::Stub& stub) {
      const absl::Status got =
          call.Outcome(stub.GetSecrets(call.context(), order_.attempt(), &secrets));
      return absl::IsNotFound(got) ? absl::OkStatus() : got;
    }));
    if (!secrets.name().empty()) return secrets;
    journal_.SetWaiting("waiting", "for its variables or credentials to be given again");
    RETURN_IF_ERROR(Pause(kTransferRetrySeconds, cancelled_));
  }
  return BadInput(
      "the controller was restarted, and the job's --env values and credentials are never stored. "
      "Submit it again.");
}

absl::Status RunningJob::PutPiece(const v1::BuildPiece& piece, const fs::path& archive) {
  return Persist("hand over a build", [&](Call& call, v1::Runners::Stub& stub) {
    v1::Nothing reply;
    const auto writer = stub.PutBuildPiece(call.context(), &reply);
    v1::BuildUpload upload;
    *upload.mutable_attempt() = order_.attempt();
    *upload.mutable_piece() = piece;
    std::string buffer(kMiB, 0);
    for (std::ifstream file(archive, std::ios::binary); file; upload.Clear()) {
      upload.set_data(buffer.data(), file.read(buffer.data(), std::ssize(buffer)).gcount());
      if (!writer->Write(upload)) break;
    }
    writer->WritesDone();
    return call.Outcome(writer->Finish());
  });
}

}  // namespace bench
