#include "controller/web/vitals.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "base/text.h"

namespace bench {
namespace {

using prometheus::MetricType;

// A full disk fails only the calls that write, and those may be a second apart.
constexpr double kSecondsUnhealthyAfterFailure = 2;
constexpr double kSecondsUntilStuck = 10;

// By the label `state`. Under "", a value has no label.
using Values = std::map<std::string, double>;

prometheus::MetricFamily Family(MetricType type, const std::string& name, const char* help,
                                const Values& values) {
  prometheus::MetricFamily family{"delta_bench_" + name, help, type, {}};
  for (const auto& [state, value] : values) {
    prometheus::ClientMetric& metric = family.metric.emplace_back();
    if (!state.empty()) metric.label.push_back({"state", Lowercase(state)});
    metric.counter.value = metric.gauge.value = value;
  }
  return family;
}

Values Only(auto value) { return {{"", static_cast<double>(value)}}; }

}  // namespace

void Vitals::NoteFleet(const absl::StatusOr<FleetView>& view) {
  const std::lock_guard lock(mutex_);
  if (view.ok()) {
    view_ = *view;
    since_success_ = {};
  } else {
    since_failure_ = Stopwatch();
  }
}

void Vitals::NoteStorage(const stored::Storage& storage) {
  const std::lock_guard lock(mutex_);
  storage_ = storage;
}

void Vitals::NoteCertificateExpiry(absl::Time expiry) {
  const std::lock_guard lock(mutex_);
  certificate_expiry_ = expiry;
}

bool Vitals::IsHealthy() {
  const std::lock_guard lock(mutex_);
  const bool just_failed =
      since_failure_ && since_failure_->Seconds() < kSecondsUnhealthyAfterFailure;
  return !just_failed && since_success_.Seconds() < kSecondsUntilStuck;
}

std::string Vitals::Metrics() {
  const bool is_healthy = IsHealthy();
  const std::lock_guard lock(mutex_);
  Values runners;
  for (int state = 0; state <= v1::RunnerStatus::State_MAX; ++state)
    runners[v1::RunnerStatus::State_Name(state)] = 0;
  for (const auto& [name, runner] : view_.runners)
    ++runners[v1::RunnerStatus::State_Name(runner.state())];
  Values ended;
  for (const v1::JobState state : {v1::SUCCEEDED, v1::FAILED, v1::CANCELLED}) {
    ended[v1::JobState_Name(state)] = static_cast<double>(view_.totals.ended[state]);
  }
  const Values open = {{"queued", static_cast<double>(view_.waiting)},
                       {"running", static_cast<double>(view_.running)}};
  const Values results = {{"hot", static_cast<double>(storage_.hot_results())},
                          {"archived", static_cast<double>(storage_.archived_results())}};
  return prometheus::TextSerializer().Serialize({
      Family(MetricType::Gauge, "database_up", "Whether the database works.", Only(is_healthy)),
      Family(MetricType::Gauge, "jobs", "Jobs that have not ended.", open),
      Family(MetricType::Gauge, "runners", "Runners, by what they are doing.", runners),
      Family(MetricType::Counter, "jobs_ended_total", "Jobs that have ended.", ended),
      Family(MetricType::Counter, "retries_total", "Attempts lost and queued again.",
             Only(view_.totals.retries)),
      Family(MetricType::Counter, "samples_total", "Timings stored.", Only(view_.totals.samples)),
      Family(MetricType::Gauge, "archive_results", "Results, by where they are kept.", results),
      Family(MetricType::Gauge, "archive_files", "Parquet files.", Only(storage_.files())),
      Family(MetricType::Gauge, "archive_bytes", "Of those files.", Only(storage_.bytes())),
      Family(MetricType::Gauge, "volume_bytes", "The capacity of the archive's volume.",
             Only(storage_.volume_bytes())),
      Family(MetricType::Gauge, "volume_free_bytes", "What is free of that.",
             Only(storage_.volume_free_bytes())),
      Family(MetricType::Gauge, "archive_pending_edits", "Edits that no file has yet.",
             Only(storage_.pending_edits())),
      Family(MetricType::Gauge, "archive_up", "Whether its files and its maintenance are well.",
             Only(!storage_.has_problem() && storage_.damage().empty() &&
                  !storage_.has_maintenance_error())),
      Family(MetricType::Gauge, "archive_maintained_timestamp_seconds",
             "When maintenance last succeeded.", Only(storage_.maintained_at() / 1'000'000)),
      Family(MetricType::Gauge, "certificate_expiry_timestamp_seconds",
             "When the controller's certificate expires.",
             Only(absl::ToUnixSeconds(certificate_expiry_))),
  });
}

HttpServer::Routes Vitals::Routes() {
  const auto health = [this](const HttpRequest& /*request*/) {
    return IsHealthy() ? HttpReply{200, "ok\n"}
                       : HttpReply{503,
                                   "The database is failing, so the service is paused. See the "
                                   "controller's log.\n"};
  };
  const auto metrics = [this](const HttpRequest& /*request*/) {
    return HttpReply{200, Metrics(), "text/plain; version=0.0.4; charset=utf-8"};
  };
  return {{"/healthz", {health}}, {"/metrics", {metrics}}};
}

}  // namespace bench
