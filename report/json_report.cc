#include "report/json_report.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/rule.h"
#include "base/text.h"
#include "proto/job_kind.h"
#include "proto/work.h"
#include "report/comparison_layout.h"
#include "report/document.h"
#include "report/phrases.h"
#include "report/rows.h"
#include "report/why.h"

namespace bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kReportVersion = 1;

Json Known(bool known, Json value) { return known ? std::move(value) : Json(); }
Json Known(const std::string& text) { return Known(!text.empty(), text); }

void AddResults(const v1::CaseReport& judged, Json& json) {
  if (judged.is_unchecked()) json["unchecked"] = true;
  if (const v1::RowDifference& rows = judged.difference(); judged.has_difference()) {
    json["difference"] = {{"base_rows", rows.base_rows()},
                          {"candidate_rows", rows.candidate_rows()},
                          {"columns", rows.columns()},
                          {"only_base", rows.only_base()},
                          {"only_candidate", rows.only_candidate()}};
  }
  if (judged.has_wrong()) json["wrong"] = Json::array();
  if (judged.wrong().base()) json["wrong"].push_back("base");
  if (judged.wrong().candidate()) json["wrong"].push_back("candidate");
  if (const v1::RowDifference& rows = judged.wrong().error(); judged.wrong().has_error()) {
    json["against_answer"] = {{"right_rows", rows.base_rows()},
                              {"rows", rows.candidate_rows()},
                              {"columns", rows.columns()},
                              {"missing", rows.only_base()},
                              {"extra", rows.only_candidate()}};
  }
  for (const v1::CaseReport::TraitChange& change : judged.changed_traits())
    json["changed_traits"][change.name()] = {{"base", change.base()},
                                             {"candidate", change.candidate()}};
}

Json CaseJson(const v1::Report& report, const v1::CaseReport& judged) {
  Json json = {{"suite", Known(judged.suite())},  {"case", judged.name()},
               {"status", Word(judged.status())}, {"regression", judged.regression()},
               {"cleared", IsCleared(judged)},    {"pairs", judged.pairs()}};
  if (KindOf(report.spec()).compares_two_refs && IsOpen(judged))
    json["reason"] = WhyOpen(report, judged);
  if (!judged.message().empty()) json["message"] = judged.message();
  if (!judged.label().empty()) json["label"] = judged.label();
  AddResults(judged, json);
  const bool compared = judged.status() == v1::CaseReport::COMPARED;
  for (const Measure& measure : MeasuresIn(judged)) {
    if (!IsCost(measure))
      json[measure.name] = EstimateJson(measure.Of(judged), measure.unit, compared);
  }
  if (judged.has_fit()) json["fit"] = RowJson(judged.fit());
  if (const v1::Failures& failures = judged.failures(); judged.has_failures()) {
    json["failures"] = {{"tries", failures.tries()},
                        {"base", failures.base()},
                        {"candidate", failures.candidate()},
                        {"last_of_base", Known(failures.last_of_base())},
                        {"last_of_candidate", Known(failures.last_of_candidate())}};
  }
  Json& metrics = json["metrics"] = Json::object();
  for (const v1::Metric& metric : judged.metrics()) {
    metrics[metric.name()] = {
        {"base", Known(metric.has_base(), JsonNumber(metric.base()))},
        {"candidate", Known(metric.has_candidate(), JsonNumber(metric.candidate()))}};
    if (metric.has_estimate()) {
      Json estimate = EstimateJson(metric.estimate(), "", true);
      for (const char* key : {"unit", "base", "candidate"}) estimate.erase(key);
      metrics[metric.name()].update(estimate);
    }
    if (metric.changed()) metrics[metric.name()]["changed"] = true;
    if (metric.has_verdict()) metrics[metric.name()]["verdict"] = Word(metric.verdict());
  }
  return json;
}

Json SideJson(const v1::Report& report, bool candidate) {
  const v1::Side& side = candidate ? report.spec().candidate() : report.spec().base();
  Json json = {{"ref", Known(side.ref())}, {"commit", Known(side.commit())}};
  if (report.job() != 0) json["trusted"] = side.trusted();
  if (side.uncommitted_edits()) json["uncommitted_edits"] = true;
  for (const auto& [name, value] : VariablesOfSide(report.spec().work(), candidate))
    json["env"][name] = value;
  const v1::Work::OfSide& own = OfSide(report.spec().work(), candidate);
  if (!own.requirements().empty()) json["with"] = own.requirements();
  if (!own.patches().empty()) json["patches"] = own.patches();
  if (side.has_interpreter())
    json["interpreter"] = {{"path", side.interpreter().path()},
                           {"version", side.interpreter().version()}};
  const auto build = std::ranges::find(report.builds(), candidate, &v1::Build::of_candidate);
  if (build != report.builds().end()) {
    json["build"] = {{"key", build->key()},
                     {"cached", build->cached()},
                     {"seconds", build->seconds()},
                     {"digest", Known(build->digest())}};
  }
  return json;
}

Json WorkJson(const v1::JobSpec& spec) {
  const v1::Work& work = spec.work();
  Json scripts = Json::array();
  for (const v1::Work::Script& script : work.scripts()) scripts.push_back(PathWithLines(script));
  return {{"is_own", spec.is_own_work()},
          {"python", work.python()},
          {"scripts", scripts},
          {"script_args", work.script_arguments()},
          {"commands", work.commands()},
          {"prepare", Known(work.prepare())},
          {"pytest", work.pytest()},
          {"cargo_benches", work.cargo_benches()},
          {"features", work.cargo_features()},
          {"tables", work.tables()},
          {"mounts", work.mounts()},
          {"copies", work.copies()},
          {"with", work.requirements()},
          {"build", Known(work.build())},
          {"benchmarks_commit", Known(spec.benchmarks().commit())}};
}

Json RunnerJson(const v1::Report& report) {
  Json json = {{"name", Known(report.runner())}};
  if (!report.has_machine()) return json;
  const v1::Machine& machine = report.machine();
  json.update({{"host", Known(machine.host())},
               {"cpus", machine.cpus()},
               {"cpu_steal_pct",
                Known(machine.has_steal_percent_since_boot(), machine.steal_percent_since_boot())},
               {"governor", nullptr},
               {"turbo", nullptr},
               {"smt", nullptr}});
  const auto& facts = machine.facts();
  for (const auto& [name, value] : std::map(facts.begin(), facts.end())) json[name] = value;
  return json;
}

Json SettingsJson(const v1::Report& report) {
  const v1::Settings& settings = report.spec().settings();
  Json json = {{"scale", Known(settings.scale())}, {"noise_threshold", settings.noise_threshold()}};
  if (report.paired())
    json.update({{"margin", MarginOf(settings)}, {"max_pairs", settings.max_pairs()}});
  if (report.job() == 0) return json;
  json.update({{"suite", settings.suite()},
               {"cases", std::vector(settings.cases().begin(), settings.cases().end())},
               {"seed", settings.seed()},
               {"budget_seconds", settings.budget_seconds()},
               {"warmup", settings.warmup()},
               {"storage_backend",
                settings.storage_backend().empty() ? "local" : settings.storage_backend()},
               {"storage_options",
                std::vector(settings.storage_options().begin(), settings.storage_options().end())},
               {"sandbox", !settings.no_sandbox()}});
  if (!settings.storage_backend().empty()) {
    json.update({{"storage_is_started", settings.starts_store()},
                 {"storage_latency_seconds", settings.storage_latency_seconds()},
                 {"storage_bytes_per_second", Known(settings.storage_bytes_per_second() > 0,
                                                    settings.storage_bytes_per_second())}});
  }
  if (report.spec().kind() == v1::MEMORY)
    json.update({{"budget_ratio", settings.budget_ratio()},
                 {"memory_cap_bytes", settings.memory_cap_bytes()}});
  return json;
}

Json OverallJson(const v1::Report& report) {
  const std::optional<v1::Estimate> overall = OverallOf(report);
  if (!overall) return nullptr;
  return {{"ratio", overall->ratio()},
          {"low", Known(overall->has_low(), overall->low())},
          {"high", Known(overall->has_high(), overall->high())}};
}

Json MeasuringJson(const v1::Report& report) {
  const v1::Conditions& conditions = report.conditions();
  return {
      {"seconds", conditions.seconds()},
      {"timed_seconds", Known(conditions.timed_seconds() > 0, conditions.timed_seconds())},
      {"first_pair_seconds", Known(report.has_first_pair_seconds(), report.first_pair_seconds())},
      {"budget_ended", conditions.budget_ended()},
      {"steal_share", conditions.steal_share()},
      {"other_busy_cpus", conditions.other_busy_cpus()},
      {"swapped_pages", conditions.swapped_pages()}};
}

}  // namespace

Json EstimateJson(const v1::Estimate& estimate, const std::string& unit, bool judged) {
  Json json = {{"verdict", Known(judged, Word(estimate.verdict()))},
               {"unit", unit},
               {"base", Known(estimate.has_base(), estimate.base())},
               {"candidate", Known(estimate.has_candidate(), estimate.candidate())},
               {"ratio", Known(estimate.has_ratio(), estimate.ratio())},
               {"low", Known(estimate.has_low(), estimate.low())},
               {"high", Known(estimate.has_high(), estimate.high())}};
  if (estimate.of_total()) json["of_total"] = true;
  if (estimate.looks_worse()) json["looks_worse"] = true;
  if (estimate.has_confidence()) json["confidence"] = estimate.confidence();
  if (estimate.has_pairs_to_settle()) json["pairs_to_settle"] = estimate.pairs_to_settle();
  if (estimate.has_noise()) json["noise"] = estimate.noise();
  if (estimate.has_smallest_change()) json["smallest_change"] = estimate.smallest_change();
  return json;
}

Json JsonNumber(double value) {
  const bool whole = value == std::round(value) && std::abs(value) < 9e15;
  return whole ? Json(static_cast<int64_t>(value)) : Json(value);
}

std::string Dump(const Json& document) {
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json CheckJson(const v1::Check& check) {
  return {{"name", check.name()},
          {"passed", check.passed()},
          {"detail", check.detail()},
          {"mend", Known(check.mend())}};
}

Json ExplanationJson(const v1::Report& report, const v1::Explanation& explanation) {
  const bool is_memory = explanation.measure() == MemoryMeasure().name;
  const double unit = is_memory ? 1e6 : 1;
  Json functions = Json::array();
  for (const v1::Explanation::Function& function : explanation.functions()) {
    functions.push_back({{"name", function.name()},
                         {"base", function.base() / unit},
                         {"candidate", function.candidate() / unit},
                         {"growth", (function.candidate() - function.base()) / unit},
                         {"callers", function.callers()},
                         {"file", Known(function.file())},
                         {"changed", function.is_in_changed_file()}});
  }
  Json notes = Json::array();
  for (const Note& note : LimitsOfExplanation(report.spec(), explanation))
    notes.push_back(WithoutMarks(note.text) +
                    (note.output.empty() ? "" : " " + std::string(Trim(note.output))));
  const bool is_attached = explanation.job() != 0;
  return {
      {"job", std::to_string(is_attached ? explanation.job() : report.job())},
      {"comparison", std::to_string(is_attached ? report.job() : report.spec().explaining().job())},
      {"case", explanation.case_name()},
      {"measure", explanation.measure()},
      {"unit", is_memory ? "MB" : "ms"},
      {"summary", WithoutMarks(DescribeCause(explanation))},
      {"problem", Known(explanation.problem())},
      {"base", explanation.base() / unit},
      {"candidate", explanation.candidate() / unit},
      {"pairs", explanation.pairs()},
      {"seconds", explanation.seconds()},
      {"functions", functions},
      {"stripped", explanation.stripped()},
      {"commits", explanation.commits().lines()},
      {"notes", notes}};
}

std::string ToJson(const v1::Report& report) {
  const bool one_side = report.job() != 0 && !report.spec().has_candidate();
  Json json = {{"report_version", kReportVersion},
               {"job", Known(report.job() != 0, std::to_string(report.job()))},
               {"kind", Lowercase(v1::JobKind_Name(report.spec().kind()))},
               {"state", Word(report.state())},
               {"outcome", Known(HasOutcome(report), Word(OutcomeOf(report)))},
               {"summary", WithoutMarks(Headline(report))},
               {"overall", OverallJson(report)},
               {"message", Known(report.ending().message())},
               {"project", Known(report.spec().project())},
               {"submitted_at", Known(report.submitted_at())},
               {"paired", report.paired()},
               {"rule", Known(report.paired() || report.job() != 0, std::max(report.rule(), 1))},
               {"warnings", std::vector(report.warnings().begin(), report.warnings().end())},
               {"base", SideJson(report, false)},
               {"candidate", Known(!one_side, SideJson(report, true))},
               {"runner", RunnerJson(report)},
               {"checks", Json::array()},
               {"settings", SettingsJson(report)},
               {"measuring", Known(report.has_conditions(), MeasuringJson(report))},
               {"dependency_differences", Json::array()},
               {"cases", Json::array()}};
  if (report.spec().has_continuing())
    json["continues"] = std::to_string(report.spec().continuing().job());
  if (report.spec().is_unaffected()) json["unaffected"] = true;
  if (!report.sent_by().empty()) json["sent_by"] = report.sent_by();
  for (const std::string& name : report.excluded_cases()) json["excluded"].push_back(name);
  for (const v1::Attachment& file : report.attachments()) {
    json["attachments"].push_back({{"name", file.name()},
                                   {"bytes", Known(file.bytes() > 0, file.bytes())},
                                   {"sha256", Known(file.sha256())}});
  }
  for (const std::string& runner : report.part_runners())
    json["parts"].push_back({{"runner", runner}});
  if (report.spec().has_work()) json["work"] = WorkJson(report.spec());
  for (const v1::DependencyDifference& change : report.dependency_differences()) {
    json["dependency_differences"].push_back({{"name", change.name()},
                                              {"base", Known(change.base())},
                                              {"candidate", Known(change.candidate())}});
  }
  for (const v1::CheckList& list : report.checks()) {
    for (const v1::Check& check : list.checks()) {
      json["checks"].emplace_back(CheckJson(check))["when"] =
          list.after_measuring() ? "after" : "before";
    }
  }
  for (const v1::Explanation& explanation : report.explanations())
    json["explanations"].push_back(ExplanationJson(report, explanation));
  Json& cases = json["cases"];
  for (const v1::CaseReport* judged : WorstFirst(report))
    cases.push_back(CaseJson(report, *judged));
  return Dump(json);
}

}  // namespace bench
