#include "controller/archive/samples.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/robust.h"
#include "report/json_report.h"

namespace bench::archive {
namespace {

using Json = nlohmann::ordered_json;

// Beyond it, nanoseconds don't fit a double's digits, and all goes to `extra_ms`.
constexpr double kMostWholeMilliseconds = 1e9;

template <typename List>
void ClearIfZeros(List& list) {
  if (std::all_of(list.begin(), list.end(), [](auto value) { return value == 0; })) list.Clear();
}

// The remainder is exact, since the rounded time is 0 or within a factor of two.
void AddTime(double ms, stored::Result& result) {
  const int64_t ns = ms < kMostWholeMilliseconds ? std::llround(ms * 1e6) : 0;
  result.add_samples_us(ns / 1000);
  result.add_extra_ns(ns % 1000);
  result.add_extra_ms(ms - static_cast<double>(ns) / 1e6);
}

std::vector<double> Times(const stored::Result& result) {
  std::vector<double> times(result.samples_us_size());
  for (int i = 0; i < result.samples_us_size(); ++i) {
    const int64_t ns =
        result.samples_us(i) * 1000 + (result.extra_ns().empty() ? 0 : result.extra_ns().at(i));
    times[i] =
        static_cast<double>(ns) / 1e6 + (result.extra_ms().empty() ? 0 : result.extra_ms().at(i));
  }
  return times;
}

Json ExactNumber(double value) {
  return value == 0 && std::signbit(value) ? Json(value) : JsonNumber(value);
}

std::string MetricsJson(const std::vector<const v1::Sample*>& samples) {
  std::map<std::string_view, std::vector<std::optional<double>>> by_name;
  for (size_t i = 0; i < samples.size(); ++i) {
    for (const auto& [name, value] : samples[i]->metrics())
      by_name.try_emplace(name, samples.size()).first->second[i] = value;
  }
  Json json = Json::object();
  for (const auto& [name, values] : by_name) {
    Json list = Json::array();
    for (const auto& value : values) list.push_back(value ? ExactNumber(*value) : Json());
    const auto differ = [](const Json& a, const Json& b) { return a.type() != b.type() || a != b; };
    const bool is_constant = std::adjacent_find(list.begin(), list.end(), differ) == list.end();
    json[std::string(name)] = is_constant ? list[0] : list;
  }
  return json.dump();
}

// Of the values in each process's samples, where there are any.
template <typename ValueAt>
std::optional<double> MedianOfMedians(const stored::Result& result, ValueAt value_at) {
  std::vector<double> medians;
  size_t next = 0;
  for (const int64_t steps : result.steps()) {
    std::vector<double> values;
    for (int64_t i = 0; i < steps; ++i) {
      if (const std::optional<double> value = value_at(next++)) values.push_back(*value);
    }
    if (!values.empty()) medians.push_back(Median(std::move(values)));
  }
  return medians.empty() ? std::nullopt : std::optional(Median(std::move(medians)));
}

std::optional<double> MetricAt(const Json& values, size_t sample) {
  const Json& value = values.is_array() ? values.at(sample) : values;
  return value.is_null() ? std::nullopt : std::optional(value.get<double>());
}

}  // namespace

void PackProcesses(const std::vector<const v1::Process*>& processes, stored::Result& result) {
  std::vector<const v1::Sample*> samples;
  for (const v1::Process* process : processes) {
    result.add_steps(process->samples_size());
    result.add_peak_bytes(process->peak_bytes());
    for (const v1::Sample& sample : process->samples()) samples.push_back(&sample);
  }
  for (const v1::Sample* sample : samples) AddTime(sample->elapsed_ms(), result);
  ClearIfZeros(*result.mutable_extra_ns());
  ClearIfZeros(*result.mutable_extra_ms());
  ClearIfZeros(*result.mutable_peak_bytes());
  result.set_metrics(MetricsJson(samples));
}

std::vector<v1::Process> UnpackProcesses(const stored::Result& result) {
  const std::vector<double> times = Times(result);
  const Json metrics = Json::parse(result.metrics());
  std::vector<v1::Process> processes(result.steps_size());
  size_t next = 0;
  for (int i = 0; i < result.steps_size(); ++i) {
    if (!result.peak_bytes().empty()) processes[i].set_peak_bytes(result.peak_bytes().at(i));
    for (int64_t step = 0; step < result.steps(i); ++step, ++next) {
      v1::Sample& sample = *processes[i].add_samples();
      sample.set_elapsed_ms(times.at(next));
      for (const auto& [name, values] : metrics.items()) {
        if (const auto value = MetricAt(values, next)) (*sample.mutable_metrics())[name] = *value;
      }
    }
  }
  return processes;
}

std::optional<double> TypicalTime(const stored::Result& result) {
  const std::vector<double> times = Times(result);
  return MedianOfMedians(result, [&](size_t i) { return times.at(i); });
}

std::optional<double> TypicalPeak(const stored::Result& result) {
  std::vector<double> peaks;
  for (const int64_t peak : result.peak_bytes()) {
    if (peak > 0) peaks.push_back(static_cast<double>(peak));
  }
  return peaks.empty() ? std::nullopt : std::optional(Median(std::move(peaks)));
}

std::map<std::string, double> TypicalMetrics(const stored::Result& result) {
  std::map<std::string, double> typical;
  const Json metrics = Json::parse(result.metrics());
  for (const auto& metric : metrics.items()) {
    const Json& values = metric.value();
    typical[metric.key()] =
        values.is_number()
            ? values.get<double>()
            : MedianOfMedians(result, [&](size_t i) { return MetricAt(values, i); }).value_or(0);
  }
  return typical;
}

}  // namespace bench::archive
