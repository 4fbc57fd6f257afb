#include "agent/journal.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "proto/rpc.h"
#include "proto/work.h"

namespace bench {
namespace {

constexpr size_t kLogEventBytes = size_t{64} << 10;
constexpr size_t kMessageBytes = size_t{2} << 20;

static_assert(kMessageBytes + Journal::kMaxEventBytes < kMaxRequestBytes);

}  // namespace

v1::Event& Journal::Append() {
  v1::Event& event = events_.emplace_back();
  event.set_sequence(++last_sequence_);
  // In 1024ths, which take the archive two bytes where any other double takes seven.
  event.set_at_seconds(std::ceil(age_.Seconds() * 1024) / 1024);
  return event;
}

void Journal::FlushLog() {
  if (!pending_log_.empty()) Append().set_log(std::exchange(pending_log_, ""));
}

void Journal::Record(const std::function<void(v1::Event&)>& fill) {
  const std::lock_guard lock(mutex_);
  FlushLog();
  v1::Event& event = Append();
  fill(event);
  // No message could carry it, so it would be sent again for ever.
  if (event.ByteSizeLong() <= kMaxEventBytes) return transcript_.Add(event);
  event.mutable_ending()->set_cause(v1::Ending::BROKEN_CODE);
  event.mutable_ending()->set_message(
      fmt::format("the harness's answers for one case exceed the limit of {} MiB. Report fewer "
                  "metrics, or lower --iterations.",
                  kMaxEventBytes >> 20));
}

void Journal::End(const v1::Ending& ending, int attempt, const std::string& certificate,
                  const std::function<absl::StatusOr<std::string>(const std::string&)>& sign) {
  const std::lock_guard lock(mutex_);
  FlushLog();
  v1::Event& event = Append();
  *event.mutable_ending() = ending;
  v1::Signature& signature = *event.mutable_signature();
  signature.set_version(kSignatureVersion);
  signature.set_attempt(attempt);
  signature.set_certificate(certificate);
  transcript_.Add(event);
  const absl::StatusOr<std::string> value = sign(transcript_.Statement());
  if (value.ok()) return signature.set_value(*value);

  event.clear_signature();
  if (ending.cause() != v1::Ending::SUCCESS) return;
  event.mutable_ending()->set_cause(v1::Ending::INFRASTRUCTURE);
  event.mutable_ending()->set_message("cannot sign the result: " + Message(value.status()));
}

void Journal::AddIncident(const std::string& what) {
  if (incidents_.size() == kMaxIncidents || !incidents_.insert(what).second) return;
  FlushLog();
  v1::Event& event = Append();
  event.set_incident(Shorten(PrintableLine(what), 500));
  transcript_.Add(event);
}

void Journal::NoteIncident(const std::string& what) {
  const std::lock_guard lock(mutex_);
  AddIncident(what);
}

void Journal::Log(std::string_view source, std::string_view line) {
  const std::lock_guard lock(mutex_);
  if (log_bytes_ > kMaxLogBytes) return;
  const std::string text =
      fmt::format("[{:7.1f}s {}] {}\n", age_.Seconds(), source, Printable(line));
  pending_log_ += text;
  log_bytes_ += text.size();
  if (log_bytes_ > kMaxLogBytes) {
    pending_log_ +=
        fmt::format("[the log is cut here, at its limit of {} MiB]\n", kMaxLogBytes >> 20);
    AddIncident(
        fmt::format("{} flooded the log, which was cut at {} MiB", source, kMaxLogBytes >> 20));
  }
  if (pending_log_.size() >= kLogEventBytes) FlushLog();
}

void Journal::SetPhase(std::string_view phase, std::string_view detail, double seconds_left,
                       bool is_waiting) {
  const std::lock_guard lock(mutex_);
  progress_.set_phase(PrintableLine(phase));
  progress_.set_detail(Shorten(PrintableLine(Trim(detail)), 120));
  progress_.set_is_waiting(is_waiting);
  expected_end_ = age_.Seconds() + seconds_left;
}

void Journal::SetProgress(std::string_view phase, std::string_view detail,
                          std::optional<double> seconds_left) {
  SetPhase(phase, detail, seconds_left.value_or(0), /*is_waiting=*/false);
}

void Journal::SetWaiting(std::string_view phase, std::string_view detail) {
  SetPhase(phase, detail, 0, /*is_waiting=*/true);
}

void Journal::SetCaseCount(size_t cases) {
  const std::lock_guard lock(mutex_);
  progress_.set_cases(static_cast<int>(cases));
}

void Journal::NoteSettled(v1::CaseReport judged, bool is_done) {
  // It goes with every heartbeat, so it keeps only what a verdict needs.
  auto& metrics = *judged.mutable_metrics();
  metrics.erase(std::remove_if(metrics.begin(), metrics.end(),
                               [](const v1::Metric& metric) { return !metric.has_verdict(); }),
                metrics.end());
  judged.clear_failures();
  judged.set_message(Shorten(Printable(judged.message()), 300, /*tail=*/0));
  const std::lock_guard lock(mutex_);
  if (is_done) ++cases_done_;
  has_untold_settled_ = true;
  std::erase_if(settled_, [&](const v1::CaseReport& told) { return told.name() == judged.name(); });
  settled_.insert(judged.regression() ? settled_.begin() : settled_.end(), std::move(judged));
  if (settled_.size() > kMostSettledCases) settled_.pop_back();
}

void Journal::AddTo(v1::RunnerState& state) {
  const std::lock_guard lock(mutex_);
  FlushLog();
  auto event = events_.begin();
  for (size_t bytes = 0; event != events_.end() && bytes < kMessageBytes; ++event) {
    *state.add_events() = *event;
    bytes += event->ByteSizeLong();
  }
  if (event == events_.end() && std::exchange(has_untold_settled_, false)) {
    progress_.set_cases_done(cases_done_);
    told_settled_ = settled_;
  }
  *state.mutable_progress() = progress_;
  state.mutable_settled()->Add(told_settled_.begin(), told_settled_.end());
  if (const double left = expected_end_ - age_.Seconds(); left > 0) {
    state.mutable_progress()->set_seconds_left(left);
  }
}

bool Journal::Acknowledge(int64_t sequence) {
  const std::lock_guard lock(mutex_);
  while (!events_.empty() && events_.front().sequence() <= sequence) events_.pop_front();
  return !events_.empty();
}

}  // namespace bench
