#include "agent/measure/harness_process.h"

namespace bench {
namespace {

constexpr size_t kMaxBytesPerAnswer = 32 * kMiB;

// The margin is for a harness with a coarse clock.
bool OutlastsWallClock(double claimed_ms, double wall_ms) {
  return claimed_ms > 1.01 * wall_ms + 20;
}

}  // namespace

HarnessProcess::HarnessProcess(const JobContext& job, std::string log_source,
                               TemporaryFolder scratch, std::unique_ptr<StoreProxy> proxy,
                               std::unique_ptr<RunningCommand> process)
    : job_(job),
      log_source_(std::move(log_source)),
      scratch_(std::move(scratch)),
      proxy_(std::move(proxy)),
      process_(std::move(process)) {}

absl::Status HarnessProcess::Fail(const std::string& what) {
  process_.reset();
  trial_.set_result(v1::Trial::FAILED);
  trial_.set_message(what);
  if (RanOutOfDisk(what, scratch_.path())) return Outage("{} {}", log_source_, what);
  return absl::OkStatus();
}

absl::StatusOr<std::optional<Answer>> HarnessProcess::Read(std::optional<HarnessRequest> request) {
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
      if (const std::string incident = process_->Incident(); !incident.empty()) {
        job_.journal.NoteIncident(log_source_ + " " + incident);
      }
      if (process_->ending().breach == launcher::Breach::kMemory)
        peak_at_cap_ = process_->ending().peak_bytes;
      const std::string fault = process_->Fault();
      if (fault.empty() && !request) return std::nullopt;
      problem = tail_.Explain(fault.empty() ? "exited with status 0 without an answer" : fault);
      break;
    }
    if (!line->is_error) {
      auto answer = ParseAnswer(request.value_or(HarnessRequest::kTime), line->text);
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

absl::StatusOr<Answer> HarnessProcess::Ask(HarnessRequest request) {
  if (!works()) return Answer();
  const Stopwatch step;
  if (proxy_ && request == HarnessRequest::kTime) proxy_->StartMeter();
  process_->Resume();
  process_->WriteLine(request == HarnessRequest::kTime ? "time" : "check");
  ASSIGN_OR_RETURN(std::optional<Answer> answer, Read(request));
  if (!answer) return Answer();
  if (proxy_) {
    for (const auto& [name, count] : proxy_->StopMeter())
      (*answer->sample.mutable_metrics())[name] = count;
  }
  const double wall_ms = 1000 * step.Seconds();
  if (OutlastsWallClock(answer->sample.elapsed_ms(), wall_ms)) {
    RETURN_IF_ERROR(
        Fail(fmt::format("claimed {:g} ms for a step that took {:.3f} ms by the wall clock.",
                         answer->sample.elapsed_ms(), wall_ms)));
    return Answer();
  }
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
