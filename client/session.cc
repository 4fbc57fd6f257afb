#include "client/session.h"

#include "base/digest.h"
#include "base/pause.h"
#include "base/signals.h"
#include "base/text.h"
#include "client/calls.h"
#include "client/job_secrets.h"
#include "proto/job_state.h"
#include "proto/services.grpc.pb.h"
#include "proto/work.h"

namespace bench {
namespace {

using enum Connection::Patience;
using Jobs = v1::Jobs::Stub;

v1::JobId Id(int64_t job) {
  v1::JobId id;
  id.set_id(job);
  return id;
}

template <typename Item>
absl::StatusOr<std::vector<Item>> Collect(Connection& connection,
                                          std::unique_ptr<grpc::ClientReader<Item>> (Jobs::*method)(
                                              grpc::ClientContext*, const v1::JobId&),
                                          int64_t job) {
  std::vector<Item> items;
  const auto keep = [&](const Item& item) {
    items.push_back(item);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(connection.Repeat(kLasting, [&](Call& call, const auto& channel) {
    items.clear();
    return ReadAll(connection, call, (Jobs(channel).*method)(call.context(), Id(job)), keep);
  }));
  return items;
}

}  // namespace

Session::Session(std::unique_ptr<Connection> connection, Feedback feedback)
    : connection_(std::move(connection)), feedback_(std::move(feedback)) {}
Session::Session(Session&&) noexcept = default;
Session::~Session() = default;

absl::Status Session::Prepare(JobRequest& request) {
  // A controller that has answered once is worth waiting for.
  RETURN_IF_ERROR(Describe(request.submission.project()).status());
  const v1::Work& work = request.submission.work();
  v1::Settings& settings = *request.submission.mutable_settings();
  secrets_ = request.variables;
  for (const std::string& line : request.credentials.Lines()) secrets_.add_storage_options(line);
  const bool has_credentials = UsesGivenStore(settings) && connection_->is_embedded();
  if (has_credentials || work.has_secrets()) settings.set_storage_credentials(RandomKey());
  return GiveSecretsAs(settings.storage_credentials());
}

absl::Status Session::GiveSecretsAgain(const v1::Report& earlier, const v1::Secrets& given) {
  ASSIGN_OR_RETURN(secrets_, SecretsAgain(earlier, given, connection_->is_embedded()));
  return GiveSecrets();
}

absl::Status Session::GiveSecretsAs(const std::string& name) {
  secrets_.set_name(name);
  return GiveSecrets();
}

absl::Status Session::GiveSecrets() {
  if (secrets_.name().empty()) return absl::OkStatus();
  return Ask(*connection_, kLasting, &Jobs::HoldSecrets, secrets_).status();
}

absl::StatusOr<v1::ProjectDescription> Session::Describe(const v1::ProjectChoice& project) {
  return Ask(*connection_, kBrief, &Jobs::DescribeProject, project);
}

absl::StatusOr<int64_t> Session::Submit(JobRequest request) {
  v1::Submission& submission = request.submission;
  if (submission.key().empty()) submission.set_key(RandomKey());
  RETURN_IF_ERROR(Prepare(request));
  Say("Resolving the refs");
  RETURN_IF_ERROR(connection_->EnsureAgent());
  return JobOf(Ask(*connection_, kLasting, &Jobs::Submit, submission), submission.key());
}

absl::StatusOr<int64_t> Session::Answer(JobRequest usual, v1::AnswerRequest request) {
  constexpr double kSecondsBetweenSteps = 0.5;
  constexpr int kMostStepsToWithdraw = 3;
  RETURN_IF_ERROR(Prepare(usual));
  *request.mutable_project() = usual.submission.project();
  *request.mutable_settings() = usual.submission.settings();
  const auto step = [&]() -> absl::StatusOr<v1::AnswerProgress> {
    RETURN_IF_ERROR(Pause(kSecondsBetweenSteps, StopRequested));
    RETURN_IF_ERROR(GiveSecrets());
    RETURN_IF_ERROR(connection_->EnsureAgent());
    return Ask(*connection_, kLasting, &Jobs::Answer, request);
  };
  absl::StatusOr<v1::AnswerProgress> progress = step();
  for (std::string news; progress.ok() && !progress->is_done(); progress = step()) {
    if (std::exchange(news, progress->news()) != progress->news()) Say(news);
  }
  if (progress.ok()) return progress->job();
  // So that no job goes on, and no check stays pending.
  request.set_withdraws(true);
  for (int steps = 0; steps < kMostStepsToWithdraw; ++steps) {
    const auto left = Ask(*connection_, kLastWords, &Jobs::Answer, request);
    if (!left.ok() || left->is_done()) break;
  }
  return progress.status();
}

absl::StatusOr<int64_t> Session::Continue(const v1::ContinueRequest& request) {
  RETURN_IF_ERROR(connection_->EnsureAgent());
  return JobOf(Ask(*connection_, kLasting, &Jobs::Continue, request), request.key());
}

absl::StatusOr<int64_t> Session::JobOf(const absl::StatusOr<v1::Receipt>& receipt,
                                       const std::string& key) {
  if (absl::IsCancelled(receipt.status())) return Withdraw(key);
  RETURN_IF_ERROR(receipt.status());
  if (receipt->joined())
    Say(fmt::format("Joined job {}, which is identical and was waiting", receipt->job()));
  return receipt->job();
}

absl::Status Session::Withdraw(const std::string& key) {
  v1::Withdrawal request;
  request.set_key(key);
  const absl::StatusOr<v1::JobStatus> left =
      Ask(*connection_, kLastWords, &Jobs::Withdraw, request);
  if (!left.ok()) {
    return absl::CancelledError(
        "interrupted. The controller did not hear of it, so look in `benchctl queue`.");
  }
  if (left->state() == v1::CANCELLED) {
    return absl::CancelledError(fmt::format("interrupted. Job {} is cancelled.", left->job()));
  }
  if (left->job() == 0 || !IsOpen(left->state())) return Interrupted();
  return absl::CancelledError(
      fmt::format("interrupted. Job {} goes on, for another who submitted it.", left->job()));
}

absl::StatusOr<v1::Report> Session::Watch(int64_t job) {
  const Feedback::ShowProgress display = feedback_.open_display(job);
  bool may_have_restarted = true;
  const auto show = [&](const v1::JobStatus& status) {
    if (!IsOpen(status.state())) return absl::OkStatus();
    if (std::exchange(may_have_restarted, false)) RETURN_IF_ERROR(GiveSecrets());
    display(status);
    return connection_->EnsureAgent();
  };
  const absl::Status followed = connection_->Repeat(kLasting, [&](Call& call, const auto& channel) {
    may_have_restarted = true;
    return ReadAll(*connection_, call, Jobs(channel).Watch(call.context(), Id(job)), show);
  });
  if (absl::IsUnavailable(followed)) {
    return Outage("{}\nTo follow the job later: benchctl watch {}", Message(followed), job);
  }
  RETURN_IF_ERROR(followed);
  v1::ReportRequest request;
  request.set_job(job);
  return Ask(*connection_, kLasting, &Jobs::GetReport, request);
}

absl::StatusOr<v1::Report> Session::Run(JobRequest request) {
  v1::Submission& submission = request.submission;
  if (submission.key().empty()) submission.set_key(RandomKey());
  ASSIGN_OR_RETURN(const int64_t job, Submit(request));
  return WatchOwn(job, submission.key());
}

absl::StatusOr<std::optional<v1::Report>> Session::Explain(v1::ExplainRequest request) {
  request.set_key(RandomKey());
  RETURN_IF_ERROR(connection_->EnsureAgent());
  const absl::StatusOr<v1::Receipt> receipt = Ask(*connection_, kLasting, &Jobs::Explain, request);
  if (absl::IsCancelled(receipt.status())) return Withdraw(request.key());
  RETURN_IF_ERROR(receipt.status());
  if (receipt->job() == 0) return std::nullopt;
  return WatchOwn(receipt->job(), request.key());
}

absl::StatusOr<v1::Report> Session::WatchOwn(int64_t job, const std::string& key) {
  absl::StatusOr<v1::Report> report = Watch(job);
  if (absl::IsCancelled(report.status())) return Withdraw(key);
  if (report.ok() && report->ending().cause() == v1::Ending::BAD_INPUT) {
    return BadInput("{}", report->ending().message());
  }
  return report;
}

absl::StatusOr<v1::Report> Session::LastReport(int64_t job) {
  v1::ReportRequest request;
  request.set_job(job);
  return Ask(*connection_, kLastWords, &Jobs::GetReport, request);
}

absl::StatusOr<v1::Report> Session::Report(const v1::ReportRequest& request) {
  return Ask(*connection_, kBrief, &Jobs::GetReport, request);
}

absl::StatusOr<std::vector<v1::Pair>> Session::Pairs(int64_t job) {
  return Collect(*connection_, &Jobs::GetPairs, job);
}

absl::StatusOr<std::vector<v1::Event>> Session::Events(int64_t job) {
  return Collect(*connection_, &Jobs::GetEvents, job);
}

absl::StatusOr<std::string> Session::Artifact(int64_t job, const std::string& digest) {
  v1::ArtifactName name;
  name.set_job(job);
  name.set_digest(digest);
  ASSIGN_OR_RETURN(v1::Artifact artifact, Ask(*connection_, kLasting, &Jobs::GetArtifact, name));
  return std::move(*artifact.mutable_data());
}

absl::Status Session::Log(int64_t job, bool follow,
                          const std::function<absl::Status(const std::string&)>& take) {
  v1::LogRequest request;
  request.set_job(job);
  request.set_follow(follow);
  const auto pass_on = [&](const v1::LogText& piece) {
    *request.mutable_after() = piece.end();
    return piece.text().empty() ? connection_->EnsureAgent() : take(piece.text());
  };
  return connection_->Repeat(kLasting, [&](Call& call, const auto& channel) {
    return ReadAll(*connection_, call, Jobs(channel).GetLog(call.context(), request), pass_on);
  });
}

absl::StatusOr<v1::JobStatus> Session::Cancel(int64_t job, const std::string& project) {
  v1::JobId id = Id(job);
  id.set_project(project);
  return Ask(*connection_, kBrief, &Jobs::Cancel, id);
}

absl::StatusOr<v1::QueueListing> Session::Queue() {
  return Ask(*connection_, kBrief, &Jobs::GetQueue, v1::Nothing());
}

}  // namespace bench
