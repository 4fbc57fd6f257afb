#include "cli/session.h"

#include <grpcpp/grpcpp.h>

#include <condition_variable>
#include <thread>

#include "base/signals.h"
#include "cli/embedded_services.h"
#include "cli/progress.h"
#include "proto/rpc.h"
#include "proto/services.grpc.pb.h"

namespace bench {
namespace {

// A service that dies this often under one job will not get through it.
constexpr int kMaxRestarts = 5;
constexpr std::chrono::seconds kLastWordsTimeout(10);

// A call that Ctrl-C ends.
class Call {
 public:
  grpc::ClientContext* context() { return &context_; }
  static absl::Status Outcome(const grpc::Status& status) {
    return !status.ok() && StopRequested() ? Interrupted() : FromRpc(status);
  }

 private:
  void CancelOnSignal(const std::stop_token& over) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!over.stop_requested() && !StopRequested()) {
      never.wait_for(lock, over, std::chrono::milliseconds(100), [] { return false; });
    }
    if (!over.stop_requested()) context_.TryCancel();
  }

  grpc::ClientContext context_;
  std::jthread watcher_{[this](const std::stop_token& over) { CancelOnSignal(over); }};
};

v1::JobId Id(int64_t job) {
  v1::JobId id;
  id.set_id(job);
  return id;
}

// For the calls that must go through after Ctrl-C.
std::unique_ptr<grpc::ClientContext> LastWords() {
  auto context = std::make_unique<grpc::ClientContext>();
  context->set_deadline(std::chrono::system_clock::now() + kLastWordsTimeout);
  return context;
}

}  // namespace

struct Session::Connection {
  absl::Status Connect() {
    RETURN_IF_ERROR(services.StartController());
    jobs = v1::Jobs::NewStub(OpenLocalChannel(services.address()));
    return absl::OkStatus();
  }

  // Until the job has ended or the stream breaks.
  absl::Status Follow(int64_t job, ProgressDisplay& display) {
    Call call;
    const auto reader = jobs->Watch(call.context(), Id(job));
    absl::Status agent;
    for (v1::JobStatus status; reader->Read(&status);) {
      if (status.state() != v1::QUEUED && status.state() != v1::RUNNING) continue;
      display.Show(status);
      agent.Update(services.StartAgent());
      if (!agent.ok()) call.context()->TryCancel();
    }
    agent.Update(Call::Outcome(reader->Finish()));
    return agent;
  }

  EmbeddedServices services;
  std::unique_ptr<v1::Jobs::Stub> jobs;
};

Session::Session(std::unique_ptr<Connection> connection) : connection_(std::move(connection)) {}
Session::Session(Session&&) noexcept = default;

absl::StatusOr<Session> Session::Open() {
  CatchStopSignals();
  ASSIGN_OR_RETURN(EmbeddedServices services, EmbeddedServices::Attach());
  auto connection = std::make_unique<Connection>(std::move(services));
  RETURN_IF_ERROR(connection->Connect());
  return Session(std::move(connection));
}

Session::~Session() {
  if (connection_ == nullptr) return;
  connection_->services.Detach();
  v1::Farewell answer;
  const bool heard = connection_->jobs->Leave(LastWords().get(), {}, &answer).ok();
  connection_->jobs.reset();
  // If it was not heard, the controller saw the lock go, and is already on its way out.
  if (!heard || answer.stopping()) connection_->services.AwaitEnd();
}

absl::StatusOr<v1::ProjectDescription> Session::Describe(const v1::ProjectChoice& project) {
  v1::ProjectDescription description;
  RETURN_IF_ERROR(
      Call::Outcome(connection_->jobs->DescribeProject(Call().context(), project, &description)));
  return description;
}

absl::StatusOr<int64_t> Session::Submit(const v1::Submission& submission) {
  Say("Resolving the refs");
  RETURN_IF_ERROR(connection_->services.StartAgent());
  v1::JobId job;
  RETURN_IF_ERROR(Call::Outcome(connection_->jobs->Submit(Call().context(), submission, &job)));
  return job.id();
}

absl::StatusOr<v1::Report> Session::Watch(int64_t job) {
  ProgressDisplay display(job);
  absl::Status followed = connection_->Follow(job, display);
  for (int restarts = 0; absl::IsUnavailable(followed) && restarts < kMaxRestarts; ++restarts) {
    RETURN_IF_ERROR(connection_->Connect());
    followed = connection_->Follow(job, display);
  }
  RETURN_IF_ERROR(followed);
  v1::ReportRequest request;
  request.set_job(job);
  return Report(request);
}

absl::StatusOr<v1::Report> Session::Run(const v1::Submission& submission) {
  ASSIGN_OR_RETURN(const int64_t job, Submit(submission));
  absl::StatusOr<v1::Report> report = Watch(job);
  if (absl::IsCancelled(report.status())) {
    RETURN_IF_ERROR(Cancel(job).status());
    return absl::CancelledError(fmt::format("interrupted. Job {} is cancelled.", job));
  }
  if (report.ok() && report->ending().cause() == v1::Ending::BAD_INPUT) {
    return BadInput("{}", report->ending().message());
  }
  return report;
}

absl::StatusOr<v1::Report> Session::Report(const v1::ReportRequest& request) {
  v1::Report report;
  RETURN_IF_ERROR(Call::Outcome(connection_->jobs->GetReport(Call().context(), request, &report)));
  return report;
}

absl::StatusOr<std::vector<v1::Pair>> Session::Pairs(int64_t job) {
  Call call;
  const auto reader = connection_->jobs->GetPairs(call.context(), Id(job));
  std::vector<v1::Pair> pairs;
  for (v1::Pair pair; reader->Read(&pair);) pairs.push_back(pair);
  RETURN_IF_ERROR(Call::Outcome(reader->Finish()));
  return pairs;
}

absl::StatusOr<std::string> Session::Log(int64_t job) {
  Call call;
  const auto reader = connection_->jobs->GetLog(call.context(), Id(job));
  std::string log;
  for (v1::LogText piece; reader->Read(&piece);) log += piece.text();
  RETURN_IF_ERROR(Call::Outcome(reader->Finish()));
  return log;
}

absl::StatusOr<v1::JobStatus> Session::Cancel(int64_t job) {
  v1::JobStatus status;
  RETURN_IF_ERROR(FromRpc(connection_->jobs->Cancel(LastWords().get(), Id(job), &status)));
  return status;
}

}  // namespace bench
