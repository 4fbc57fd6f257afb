#include "agent/measure/harness_process.h"

namespace bench {
namespace {

constexpr size_t kMaxBytesPerAnswer = 32 * kMiB;
// How long a plain answer gets to follow a doubtful one, beyond what a step has taken.
constexpr double kSecondsOfDoubt = 2;

constexpr const char* kMoreAnswers = "gave more answers than it got requests.";

// The margin is for a harness with a coarse clock.
bool OutlastsWallClock(double claimed_ms, double wall_ms) {
  return claimed_ms > 1.01 * wall_ms + 20;
}

}  // namespace

HarnessProcess::HarnessProcess(const JobContext& job, std::string log_source,
                               TemporaryFolder scratch, std::unique_ptr<StoreProxy> proxy,
                               std::unique_ptr<RunningCommand> process, PastAnswers& past_answers)
    : job_(job),
      log_source_(std::move(log_source)),
      scratch_(std::move(scratch)),
      proxy_(std::move(proxy)),
      process_(std::move(process)),
      past_answers_(past_answers) {}

absl::Status HarnessProcess::Fail(const std::string& what) {
  process_.reset();
  trial_.set_result(v1::Trial::FAILED);
  trial_.set_message(what);
  if (RanOutOfDisk(what, scratch_.path())) return Outage("{} {}", log_source_, what);
  return absl::OkStatus();
}

std::string HarnessProcess::NoteEnding() {
  if (const std::string incident = process_->Incident(); !incident.empty()) {
    job_.journal.NoteIncident(log_source_ + " " + incident);
  }
  if (process_->ending().breach == launcher::Breach::kMemory)
    peak_at_cap_ = process_->ending().peak_bytes;
  return process_->Fault();
}

bool HarnessProcess::IsBeyondDoubt(const Reading& reading) const {
  return reading.kind == Reading::Kind::kAnswer ||
         (reading.kind == past_answers_.kind && reading.answer.ok());
}

absl::StatusOr<std::optional<Answer>> HarnessProcess::Read(std::optional<HarnessRequest> request) {
  const double timeout = job_.settings().answer_timeout_seconds();
  const Stopwatch waited;
  Reading best;
  double deadline = timeout;
  std::string problem;
  bool has_time_answer = false;
  for (size_t bytes = 0; problem.empty();) {
    auto read = process_->ReadLine(deadline - waited.Seconds(), job_.cancelled);
    const bool has_answer = best.kind != Reading::Kind::kLog;
    if (absl::IsDeadlineExceeded(read.status())) {
      if (!has_answer) {
        problem = tail_.Explain(fmt::format("timed out: it {} in {:g} s (see --timeout)",
                                            request ? "gave no answer" : "did not exit", timeout));
      }
      break;
    }
    ASSIGN_OR_RETURN(const auto line, std::move(read));
    if (!line) {
      const std::string fault = NoteEnding();
      if (fault.empty() && !request) return std::nullopt;
      if (!fault.empty() || !has_answer)
        problem = tail_.Explain(fault.empty() ? "exited with status 0 without an answer" : fault);
      break;
    }
    if (line->is_hold) {
      if (!request) continue;
      is_held_ = true;
      return std::nullopt;
    }
    Reading reading =
        ReadAnswer(request.value_or(HarnessRequest::kTime), line->is_error ? "" : line->text);
    // A harness may answer a check with a time, but then that is its last answer.
    const bool is_time_answer = reading.kind == Reading::Kind::kEmpty &&
                                IsBeyondDoubt(ReadAnswer(HarnessRequest::kTime, line->text));
    if (has_time_answer && (is_time_answer || IsBeyondDoubt(reading))) problem = kMoreAnswers;
    has_time_answer |= is_time_answer;
    if (request && IsBeyondDoubt(reading)) {
      best = std::move(reading);
      break;
    }
    // Each later answer was then taken for another step's.
    if (IsBeyondDoubt(reading) && reading.answer.ok()) problem = kMoreAnswers;
    const bool is_worse = reading.kind == Reading::Kind::kEmpty && has_answer;
    if (request && reading.kind != Reading::Kind::kLog && !is_worse) {
      best = std::move(reading);
      // No timed step follows a check, so the process's end will tell.
      if (request == HarnessRequest::kCheck) {
        is_input_closed_ = true;
        process_->CloseInput();
      } else {
        deadline = std::min(timeout,
                            waited.Seconds() + 2 * past_answers_.longest_seconds + kSecondsOfDoubt);
      }
    }
    job_.journal.Log(log_source_, line->text);
    tail_.Add(line->text);
    bytes += line->text.size() + 1;
    if (bytes > kMaxBytesPerAnswer) {
      problem = fmt::format("printed more than {} MiB and no answer.", kMaxBytesPerAnswer / kMiB);
    }
  }
  if (problem.empty()) problem = Message(best.answer.status());
  if (!problem.empty()) {
    RETURN_IF_ERROR(Fail(problem));
    return std::nullopt;
  }
  if (request == HarnessRequest::kTime) {
    past_answers_.kind = best.kind;
    if (deadline == timeout)
      past_answers_.longest_seconds = std::max(past_answers_.longest_seconds, waited.Seconds());
  }
  return *std::move(best.answer);
}

void HarnessProcess::Send(HarnessRequest request, bool holds) {
  if (!works()) return;
  request_ = request;
  since_request_ = {};
  if (proxy_ && request == HarnessRequest::kTime) proxy_->StartMeter();
  process_->Resume(holds);
  process_->WriteLine(request == HarnessRequest::kTime ? "time" : "check");
}

void HarnessProcess::Release() {
  if (std::exchange(is_held_, false) && works()) process_->Release();
}

bool HarnessProcess::NoteIfUnsupported(const Answer& answer) {
  if (!answer.unsupported) return false;
  process_.reset();
  trial_.set_result(v1::Trial::UNSUPPORTED);
  trial_.set_message(*answer.unsupported);
  return true;
}

absl::Status HarnessProcess::RunToHold() {
  if (!works()) return absl::OkStatus();
  Release();
  ASSIGN_OR_RETURN(const std::optional<Answer> answer, Read(request_));
  if (!answer || NoteIfUnsupported(*answer)) return absl::OkStatus();
  // Its timed part may have run beside the other side's set-up.
  return Fail("left out a mark `wait` that its earlier steps had sent.");
}

absl::StatusOr<Answer> HarnessProcess::Receive() {
  std::optional<Answer> answer;
  while (works() && !answer) {
    Release();
    ASSIGN_OR_RETURN(answer, Read(request_));
  }
  if (!answer) return Answer();
  if (proxy_) {
    for (const auto& [name, count] : proxy_->StopMeter())
      (*answer->sample.mutable_metrics())[name] = count;
  }
  const double wall_ms = 1000 * since_request_.Seconds();
  if (OutlastsWallClock(answer->sample.elapsed_ms(), wall_ms)) {
    RETURN_IF_ERROR(
        Fail(fmt::format("claimed {:g} ms for a step that took {:.3f} ms by the wall clock.",
                         answer->sample.elapsed_ms(), wall_ms)));
    return Answer();
  }
  if (NoteIfUnsupported(*answer)) return Answer();
  if (const std::optional<launcher::StepUsage> usage = process_->Pause()) {
    answer->usage = *usage;
    counters_.Add(*usage, answer->sample);
  }
  const absl::Status taken = results_.Add(*answer, scratch_.path());
  RETURN_IF_ERROR(absl::IsFailedPrecondition(taken) ? Fail(Message(taken)) : taken);
  return *std::move(answer);
}

void HarnessProcess::EndWarmUp() {
  counters_.EndWarmUp();
  if (works()) process_->StartWork();
}

void HarnessProcess::EndInput() {
  if (!works()) return;
  process_->CloseInput();
  process_->Resume(/*holds=*/false);
}

absl::StatusOr<int64_t> HarnessProcess::AwaitExit() {
  if (works()) RETURN_IF_ERROR(Read(std::nullopt).status());
  return works() ? process_->ending().peak_bytes : 0;
}

}  // namespace bench
