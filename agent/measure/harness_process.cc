#include "agent/measure/harness_process.h"

namespace bench {
namespace {

constexpr size_t kMaxBytesPerAnswer = 32 * kMiB;

}  // namespace

HarnessProcess::HarnessProcess(const JobContext& job, std::string log_source,
                               TemporaryFolder scratch, std::unique_ptr<SandboxedProcess> process)
    : job_(job),
      log_source_(std::move(log_source)),
      scratch_(std::move(scratch)),
      process_(std::move(process)) {}

absl::Status HarnessProcess::Fail(const std::string& what) {
  process_.reset();
  trial_.set_result(v1::Trial::FAILED);
  trial_.set_message(what);
  if (RanOutOfDisk(what, scratch_.path())) return Outage("{} {}", log_source_, what);
  return absl::OkStatus();
}

absl::StatusOr<std::optional<Answer>> HarnessProcess::Read(std::optional<Request> request) {
  const double timeout = job_.settings().answer_timeout_seconds();
  const Stopwatch waited;
  std::string problem;
  for (size_t bytes = 0; problem.empty();) {
    auto read = process_->ReadLine(timeout - waited.Seconds(), job_.cancelled);
    if (absl::IsDeadlineExceeded(read.status())) {
      problem = tail_.Explain(fmt::format("timed out: it {} in {:g} s (see --timeout)",
                                          request ? "gave no answer" : "did not exit", timeout));
      break;
    }
    ASSIGN_OR_RETURN(const auto line, std::move(read));
    if (!line) {
      const int status = static_cast<int>(process_->ending().wait_status);
      if (status == 0 && !request) return std::nullopt;
      problem = tail_.Explain(DescribeExit(status) + (status == 0 ? " without an answer" : ""));
      break;
    }
    if (!line->is_error) {
      auto answer = ParseAnswer(request.value_or(Request::kTime), line->text);
      const bool is_answer = answer.ok() && answer->has_value();
      if (request && is_answer) return answer;
      if (request) problem = Message(answer.status());
      // Each later answer was then taken for another step's.
      if (is_answer) problem = "gave more answers than it got requests.";
    }
    job_.journal.Log(log_source_, line->text);
    tail_.Add(line->text);
    bytes += line->text.size() + 1;
    if (bytes > kMaxBytesPerAnswer) {
      problem = fmt::format("printed more than {} MiB and no answer.", kMaxBytesPerAnswer / kMiB);
    }
  }
  RETURN_IF_ERROR(Fail(problem));
  return std::nullopt;
}

absl::StatusOr<Answer> HarnessProcess::Ask(Request request) {
  if (!works()) return Answer();
  process_->Resume();
  process_->WriteLine(request == Request::kTime ? "time" : "check");
  ASSIGN_OR_RETURN(std::optional<Answer> answer, Read(request));
  if (!answer) return Answer();
  if (answer->unsupported) {
    process_.reset();
    trial_.set_result(v1::Trial::UNSUPPORTED);
    trial_.set_message(*answer->unsupported);
  } else {
    process_->Pause();
  }
  return *std::move(answer);
}

void HarnessProcess::EndInput() {
  if (!works()) return;
  process_->CloseInput();
  process_->Resume();
}

absl::StatusOr<int64_t> HarnessProcess::AwaitExit() {
  if (works()) RETURN_IF_ERROR(Read(std::nullopt).status());
  return works() ? process_->ending().peak_bytes : 0;
}

}  // namespace bench
