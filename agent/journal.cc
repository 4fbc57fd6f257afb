#include "agent/journal.h"

#include <fmt/core.h>

#include <cmath>

#include "base/digest.h"
#include "base/text.h"
#include "proto/rpc.h"
#include "proto/work.h"
#include "security/sandbox/network_settings.h"

namespace bench {
namespace {

constexpr size_t kLogEventBytes = size_t{64} << 10;
constexpr size_t kMessageBytes = size_t{2} << 20;

static_assert(kMessageBytes + Journal::kMaxEventBytes < kMaxRequestBytes);

// Programs go by these.
bool IsIdentifier(const std::string& field) {
  return field == "name" || field == "case_name" || field == "suite" || field == "measure" ||
         field == "set" || field == "data" || field == "costs" || field == "unselected" ||
         field == "stacks" || field == "key" || field == "file" || field == "callers";
}

// Programs ask only whether two of these are equal, which their digests tell as well.
bool IsOnlyCompared(const std::string& field) {
  return field.find("hash") != std::string::npos || field.ends_with("version");
}

}  // namespace

Journal::Journal(int64_t job, const v1::JobSpec& spec) : transcript_(job, spec) {
  mask_.AddLoginsOf(NetworkSettingVariables());
}

void Journal::Hide(const std::string& secret) {
  const std::lock_guard lock(mutex_);
  mask_.Add(secret);
}

void Journal::Spare(const std::vector<v1::Case>& cases) {
  const std::lock_guard lock(mutex_);
  for (const v1::Case& listed : cases) mask_.Spare(listed.name());
}

std::string Journal::Masked(std::string_view text) const { return Printable(mask_.Applied(text)); }

// Field by field, so that a new one is masked without anyone thinking of it.
void Journal::MaskWithin(google::protobuf::Message& message) const {
  using Field = google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& access = *message.GetReflection();
  std::vector<const Field*> fields;
  access.ListFields(message, &fields);
  for (const Field* field : fields) {
    const auto safe = [&](const std::string& text) {
      const std::string masked = mask_.Applied(text);
      if (masked == text) return text;
      return IsOnlyCompared(field->name()) ? Sha256(text) : Printable(masked);
    };
    const int repeats = field->is_repeated() ? access.FieldSize(message, field) : 0;
    if (field->type() == Field::TYPE_MESSAGE) {
      if (!field->is_repeated()) MaskWithin(*access.MutableMessage(&message, field));
      for (int i = 0; i < repeats; ++i)
        MaskWithin(*access.MutableRepeatedMessage(&message, field, i));
    } else if (field->type() == Field::TYPE_STRING && !IsIdentifier(field->name())) {
      if (!field->is_repeated())
        access.SetString(&message, field, safe(access.GetString(message, field)));
      for (int i = 0; i < repeats; ++i)
        access.SetRepeatedString(&message, field, i,
                                 safe(access.GetRepeatedString(message, field, i)));
    }
  }
}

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
  // The other kinds hold only numbers, and what the agent found out for itself.
  if (event.has_selection() || event.has_trials() || event.has_explanation()) MaskWithin(event);
  Seal(event);
}

void Journal::Copy(const v1::Event& earlier) {
  const std::lock_guard lock(mutex_);
  FlushLog();
  v1::Event& copy = Append() = earlier;
  copy.set_sequence(last_sequence_);
  Seal(copy);
}

void Journal::Seal(v1::Event& event) {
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
  MaskWithin(event);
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
  event.set_incident(Shorten(PrintableLine(Masked(what)), 500));
  transcript_.Add(event);
}

void Journal::NoteIncident(const std::string& what) {
  const std::lock_guard lock(mutex_);
  AddIncident(what);
}

void Journal::Log(std::string_view source, std::string_view line) {
  const std::lock_guard lock(mutex_);
  if (log_bytes_ > kMaxLogBytes) return;
  const std::string text = fmt::format("[{:7.1f}s {}] {}\n", age_.Seconds(), source, Masked(line));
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
  progress_.set_detail(Shorten(PrintableLine(Masked(Trim(detail))), 120));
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
  judged.clear_difference();
  judged.clear_changed_traits();
  if (judged.has_wrong()) judged.mutable_wrong()->clear_error();
  judged.set_message(Shorten(Printable(judged.message()), 300, /*tail=*/0));
  const std::lock_guard lock(mutex_);
  MaskWithin(judged);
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
