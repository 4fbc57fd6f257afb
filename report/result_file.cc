#include "report/result_file.h"

#include <nlohmann/json.hpp>
#include <set>

#include "analysis/results.h"
#include "base/text.h"
#include "report/input_limits.h"
#include "report/json_report.h"
#include "report/phrases.h"

namespace bench {
namespace {

using nlohmann::json;
using nlohmann::ordered_json;

constexpr int kSchemaVersion = 1;
// A case has a column for each metric, and a copy of some of the context.
constexpr size_t kMostMetricsInCase = 256;
constexpr size_t kMostBytesInContextName = 256;
constexpr size_t kMostSamples = 2'000'000;
constexpr size_t kMostFactsInContext = 10000;

absl::Status Expected(const std::string& field, const char* what, const json& value) {
  return BadInput("{} must be {}, but is {}.", field, what, Describe(value));
}

absl::StatusOr<v1::Sample> ReadSample(const json& object) {
  const json& elapsed = Member(object, "elapsed_ms");
  if (!elapsed.is_number() || (elapsed > 0 && !IsPlausibleTime(elapsed))) {
    return Expected("elapsed_ms", "a time", elapsed);
  }
  v1::Sample sample;
  sample.set_elapsed_ms(elapsed);
  for (const std::string name : {"rows", "bytes"}) {
    if (const json& value = Member(object, name); value.is_number())
      (*sample.mutable_metrics())[name + "_processed"] = value;
  }
  const json& metrics = Member(object, "metrics");
  if (!metrics.is_null() && !metrics.is_object()) return Expected("metrics", "an object", metrics);
  for (const auto& [name, value] : metrics.items()) {
    if (value.is_null()) continue;
    if (name.size() > kMaxInputNameBytes)
      return BadInput("metrics has a name longer than the limit of {} bytes.", kMaxInputNameBytes);
    if (!value.is_number()) return Expected("metrics." + PrintableLine(name), "a number", value);
    (*sample.mutable_metrics())[TidyName(name)] = value;
    if (sample.metrics().size() > kMostMetricsInCase) break;  // The caller refuses it.
  }
  return sample;
}

absl::Status ReadCase(const json& object, ResultFile& file, size_t& samples_so_far) {
  UnpairedCase read;
  ASSIGN_OR_RETURN(read.name, ReadCaseName(object, "case"));
  const json& success = Member(object, "success");
  if (!success.is_boolean()) return Expected("success", "true or false", success);
  if (!success) {
    const json& message = Member(Member(object, "failure"), "message");
    read.failure = message.is_string() ? message.get<std::string>() : "no reason was recorded";
  }
  const json& samples = Member(object, "samples");
  if (!samples.is_null() && !samples.is_array()) return Expected("samples", "a list", samples);
  samples_so_far += samples.size();
  if (samples_so_far > kMostSamples)
    return BadInput("samples takes the file past the limit of {} samples.", kMostSamples);
  std::set<std::string> metrics;
  for (size_t i = 0; i < samples.size(); ++i) {
    absl::StatusOr<v1::Sample> sample = ReadSample(samples[i]);
    if (!sample.ok()) return BadInput("samples[{}].{}", i, Message(sample.status()));
    for (const auto& [name, unused] : sample->metrics()) metrics.insert(name);
    if (metrics.size() > kMostMetricsInCase)
      return BadInput("samples has more names of metrics than the limit of {}.",
                      kMostMetricsInCase);
    if (sample->elapsed_ms() > 0) {
      read.samples.push_back(*std::move(sample));
    } else {
      ++file.rejected_samples;
    }
  }
  const std::string name = read.name;
  if (file.cases.try_emplace(name, std::move(read)).second) return absl::OkStatus();
  return BadInput("case repeats the name {}. Remove the duplicate.", Quote(name));
}

ordered_json SampleJson(const v1::Sample& sample) {
  ordered_json metrics = {{"rows_processed", nullptr},
                          {"bytes_processed", nullptr},
                          {"operations", nullptr},
                          {"table_version", nullptr}};
  for (const auto& [name, value] : std::map(sample.metrics().begin(), sample.metrics().end())) {
    metrics[name] = JsonNumber(value);
  }
  return {{"elapsed_ms", sample.elapsed_ms()},
          {"rows", metrics["rows_processed"]},
          {"bytes", metrics["bytes_processed"]},
          {"metrics", metrics}};
}

ordered_json ContextJson(const ResultSource& source, size_t iterations) {
  const v1::Report& report = source.report;
  const v1::Settings& settings = report.spec().settings();
  ordered_json context = {{"schema_version", kSchemaVersion}, {"label", source.label},
                          {"git_sha", source.git_sha},        {"created_at", report.submitted_at()},
                          {"host", report.machine().host()},  {"suite", settings.suite()},
                          {"scale", settings.scale()},        {"iterations", iterations},
                          {"warmup", settings.warmup()}};
  context["storage"] = DescribeBackend(settings);
  const auto& facts = report.machine().facts();
  for (const auto& [name, value] : std::map(facts.begin(), facts.end())) context[name] = value;
  if (report.machine().has_steal_percent_since_boot()) {
    context["cpu_steal_pct"] = report.machine().steal_percent_since_boot();
  }
  return context;
}

}  // namespace

absl::StatusOr<ResultFile> ResultFile::Parse(const std::string& text) {
  if (Trim(text).empty()) return BadInput("the file is empty.");
  ASSIGN_OR_RETURN(const json document, ParseJson(text));
  if (const json& version = Member(document, "schema_version"); version != kSchemaVersion) {
    return Expected("schema_version", "1, the only schema that this release reads", version);
  }
  const json& context = Member(document, "context");
  if (!context.is_object()) return Expected("context", "an object", context);
  if (const json& version = Member(context, "schema_version");
      !version.is_null() && version != kSchemaVersion) {
    return Expected("context.schema_version", "1", version);
  }
  const json& cases = Member(document, "cases");
  if (!cases.is_array() || cases.empty())
    return Expected("cases", "a list of at least one case", cases);
  if (cases.size() > kMaxInputCases) return TooManyCases();

  ResultFile file;
  if (context.size() > kMostFactsInContext)
    return BadInput("context has more keys than the limit of {}.", kMostFactsInContext);
  for (const auto& [name, value] : context.items()) {
    if (value.is_string()) {
      const auto& fact = value.get_ref<const std::string&>();
      if (fact.size() > kMiB) return Expected("context." + Quote(name), "at most 1 MiB", value);
      file.context[name] =
          PrintableLine(name == "suite" || name == "scale" ? TidyName(fact) : fact);
    }
    if (value.is_number()) file.context[name] = value.dump();
  }
  for (const char* name : {"suite", "scale", "host", "cpu_model", "storage"}) {
    if (file.context.contains(name) && file.context[name].size() > kMostBytesInContextName)
      return BadInput("context.{} is longer than the limit of {} bytes.", name,
                      kMostBytesInContextName);
  }
  for (size_t i = 0, samples = 0; i < cases.size(); ++i) {
    if (const absl::Status read = ReadCase(cases[i], file, samples); !read.ok()) {
      return BadInput("cases[{}].{}", i, Message(read));
    }
  }
  return file;
}

v1::archive::ImportedRun ResultFile::AsImport(const std::string& project) && {
  v1::archive::ImportedRun run;
  run.set_project(project);
  run.mutable_context()->insert(context.begin(), context.end());
  for (auto& [name, read] : cases) {
    v1::archive::ImportedRun::Case& listed = *run.add_cases();
    listed.set_name(name);
    if (read.failure) listed.set_failure(*read.failure);
    for (v1::Sample& sample : read.samples) *listed.add_samples() = std::move(sample);
  }
  return run;
}

absl::StatusOr<ResultFile> ResultFile::Read(const fs::path& file) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file, kMaxInputBytes));
  absl::StatusOr<ResultFile> parsed = Parse(text);
  if (!parsed.ok()) return BadInput("{}: {}", file.string(), Message(parsed.status()));
  return parsed;
}

std::string ResultFileText(const ResultSource& source) {
  std::map<std::string, ordered_json> samples;
  size_t iterations = source.report.paired() ? 0 : source.report.spec().settings().iterations();
  for (const v1::Pair& pair : source.pairs) {
    ordered_json& list = samples[pair.case_name()];
    for (const v1::Sample& sample :
         (source.of_candidate ? pair.candidate() : pair.base()).samples()) {
      list.push_back(SampleJson(sample));
    }
    iterations = std::max(iterations, list.size());
  }

  ordered_json cases = ordered_json::array();
  for (const v1::CaseReport& judged : source.report.cases()) {
    if (judged.status() == (source.of_candidate ? v1::CaseReport::REMOVED : v1::CaseReport::NEW))
      continue;
    // A side that worked has no samples if the other side kept the case from being timed.
    const bool success = (source.of_candidate ? judged.candidate_result() : judged.base_result()) ==
                             v1::Trial::WORKED &&
                         !HasWrongResult(judged, source.of_candidate);
    const ordered_json& list = samples[judged.name()];
    cases.push_back(
        {{"case", judged.name()},
         {"success", success},
         {"samples", list.is_null() ? ordered_json::array() : list},
         {"failure", success ? ordered_json() : ordered_json{{"message", judged.message()}}}});
  }
  return Dump({{"schema_version", kSchemaVersion},
               {"context", ContextJson(source, iterations)},
               {"cases", std::move(cases)}});
}

}  // namespace bench
