#include "controller/archive/packing.h"

#include <set>

#include "analysis/results.h"
#include "base/text.h"
#include "controller/archive/imports.h"
#include "controller/archive/run_rows.h"
#include "controller/archive/samples.h"
#include "controller/store/result_keys.h"
#include "report/phrases.h"

namespace bench::archive {
namespace {

using stored::Record;
using stored::Result;
using Results = std::map<std::pair<std::string, bool>, const Result*>;  // By case and side.

bool IsOfLastAttempt(const Record& record, const Record::Entry& entry) {
  return entry.attempt() == record.last_attempt() ||
         std::ranges::count(record.last_attempts_of_other_parts(), entry.attempt()) > 0;
}

// What the last attempts' events say of its cases and builds.
struct Attempt {
  explicit Attempt(const Record& record) {
    for (const Record::Entry& entry : record.entries()) {
      const v1::Event& event = entry.event();
      if (!IsOfLastAttempt(record, entry)) continue;
      if (event.has_pair()) pairs[event.pair().case_name()].push_back(&event);
      for (const v1::Case& listed : event.selection().cases()) {
        versions[listed.name()] = {listed.version(), listed.has_candidate_version()
                                                         ? listed.candidate_version()
                                                         : listed.version()};
      }
      if (!event.has_build()) continue;
      const std::string& manifest = event.build().manifest();
      toolchains[event.build().of_candidate()] =
          Shorten(manifest.substr(0, manifest.find('\n')), 200);
    }
  }

  std::map<std::string, std::vector<const v1::Event*>> pairs;
  std::map<std::string, std::array<std::string, 2>> versions;  // Of the base and the candidate.
  std::map<bool, std::string> toolchains;
};

// The fields of an estimate that a result has columns for, such as `time_ratio`.
void ForEachEstimateField(const std::string& measure, const auto& visit) {
  for (const char* name : {"ratio", "low", "high", "noise"}) {
    visit(v1::Estimate::descriptor()->FindFieldByName(name),
          Result::descriptor()->FindFieldByName(measure + "_" + name));
  }
}

void CopyIfSet(const google::protobuf::Message& from, const auto* source,
               google::protobuf::Message& to, const auto* target) {
  if (!from.GetReflection()->HasField(from, source)) return;
  to.GetReflection()->SetDouble(&to, target, from.GetReflection()->GetDouble(from, source));
}

// Results have columns for these. The others stay in the metrics and in the record.
std::vector<Measure> MeasuresWithColumns(const v1::CaseReport& judged) {
  std::vector<Measure> measures = MeasuresIn(judged);
  std::erase_if(measures, [](const Measure& measure) { return !measure.metric.empty(); });
  return measures;
}

void SetEstimates(const v1::CaseReport& judged, Result& result) {
  for (const Measure& measure : MeasuresWithColumns(judged)) {
    const v1::Estimate estimate = measure.Of(judged);
    Result::GetReflection()->SetString(
        &result, Result::descriptor()->FindFieldByName(measure.name + "_verdict"),
        Word(estimate.verdict()));
    ForEachEstimateField(measure.name, [&](auto* field, auto* column) {
      CopyIfSet(estimate, field, result, column);
    });
  }
}

// A side that worked is not blamed for the other.
void SetStatus(const v1::CaseReport& judged, Result& result) {
  const auto [own, other] = result.is_candidate()
                                ? std::pair(judged.candidate_result(), judged.base_result())
                                : std::pair(judged.base_result(), judged.candidate_result());
  if (judged.has_wrong() && HasWrongResult(judged, result.is_candidate())) {
    result.set_status("wrong");
    return result.set_message(judged.message());
  }
  const bool is_right = judged.has_wrong() && judged.status() == v1::CaseReport::MISMATCH;
  if (own == v1::Trial::WORKED && (other != v1::Trial::WORKED || is_right))
    return result.set_status("worked");
  result.set_status(own == v1::Trial::UNSUPPORTED ? "unsupported" : Word(judged.status()));
  result.set_message(judged.message());
}

void AddResults(const Record& record, stored::PackedJob& packed) {
  const v1::Report& report = record.report();
  Attempt attempt(record);
  std::set<int64_t> listed;
  for (const auto [index, is_candidate] : ResultsOf(report)) {
    const v1::CaseReport& judged = report.cases(index);
    stored::Series series;
    series.set_suite(judged.suite());
    series.set_case_name(judged.name());
    series.set_case_version(attempt.versions[judged.name()].at(is_candidate ? 1 : 0));
    series.set_toolchain(attempt.toolchains[is_candidate]);
    series.set_id(SeriesId(packed.common(), series, report.rule()));
    if (listed.insert(series.id()).second) *packed.add_series() = series;

    Result& result = *packed.add_results();
    result.set_series(series.id());
    result.set_job(report.job());
    result.set_is_candidate(is_candidate);
    SetStatus(judged, result);
    std::vector<const v1::Process*> processes;
    for (const v1::Event* event : attempt.pairs[judged.name()]) {
      processes.push_back(is_candidate ? &event->pair().candidate() : &event->pair().base());
      if (is_candidate) continue;
      result.add_sequences(event->sequence());
      result.add_at_seconds(event->at_seconds());
    }
    PackProcesses(processes, result);
    // These have values, and no verdict.
    const bool is_uncompared =
        judged.status() == v1::CaseReport::NEW || judged.status() == v1::CaseReport::INCOMPARABLE;
    if (is_candidate && !is_uncompared) SetEstimates(judged, result);
  }
}

Record Slim(Record record) {
  record.set_form(Record::SLIM);
  auto& entries = *record.mutable_entries();
  const auto is_in_results = [&](const Record::Entry& entry) {
    return IsOfLastAttempt(record, entry) && entry.event().has_pair();
  };
  entries.erase(std::remove_if(entries.begin(), entries.end(), is_in_results), entries.end());
  for (v1::CaseReport& judged : *record.mutable_report()->mutable_cases()) {
    for (const Measure& measure : MeasuresWithColumns(judged)) {
      v1::Estimate estimate = measure.Of(judged);
      if (!estimate.of_total()) {
        estimate.clear_base();
        estimate.clear_candidate();
      }
      ForEachEstimateField(measure.name, [&](auto* field, auto* /*column*/) {
        v1::Estimate::GetReflection()->ClearField(&estimate, field);
      });
      measure.Record(estimate, judged);
    }
  }
  return record;
}

void RestoreEstimate(const Measure& measure, const Result& base, const Result* candidate,
                     v1::CaseReport& judged) {
  const auto typical = measure.kind == Measure::Kind::kTiming ? TypicalTime : TypicalPeak;
  v1::Estimate estimate = measure.Of(judged);
  if (const auto value = typical(base); value && !estimate.of_total()) estimate.set_base(*value);
  if (candidate != nullptr) {
    if (const auto value = typical(*candidate); value && !estimate.of_total())
      estimate.set_candidate(*value);
    ForEachEstimateField(measure.name, [&](auto* field, auto* column) {
      CopyIfSet(*candidate, column, estimate, field);
    });
  }
  measure.Record(estimate, judged);
}

void RestorePairs(const std::string& name, int attempt, const Result& base, const Result* candidate,
                  Record& record) {
  std::vector<v1::Process> bases = UnpackProcesses(base);
  auto candidates = candidate == nullptr ? std::vector<v1::Process>() : UnpackProcesses(*candidate);
  for (int i = 0; i < base.sequences_size(); ++i) {
    Record::Entry& entry = *record.add_entries();
    entry.set_attempt(attempt);
    v1::Event& event = *entry.mutable_event();
    event.set_sequence(base.sequences(i));
    event.set_at_seconds(base.at_seconds().at(i));
    event.mutable_pair()->set_case_name(name);
    *event.mutable_pair()->mutable_base() = std::move(bases.at(i));
    if (candidate != nullptr)
      *event.mutable_pair()->mutable_candidate() = std::move(candidates.at(i));
  }
}

Record Restore(Record record, const stored::PackedJob& packed) {
  std::map<int64_t, std::string> names;
  for (const stored::Series& series : packed.series()) names[series.id()] = series.case_name();
  Results results;
  for (const Result& result : packed.results())
    results[{names.at(result.series()), result.is_candidate()}] = &result;
  std::map<std::string, int> attempts;  // By case.
  for (const Record::Entry& entry : record.entries()) {
    if (IsOfLastAttempt(record, entry))
      attempts[entry.event().trials().case_name()] = entry.attempt();
  }

  for (v1::CaseReport& judged : *record.mutable_report()->mutable_cases()) {
    const Result* base = results[{judged.name(), false}];
    const Result* candidate = results[{judged.name(), true}];
    if (base == nullptr) continue;
    const int attempt = attempts.try_emplace(judged.name(), record.last_attempt()).first->second;
    RestorePairs(judged.name(), attempt, *base, candidate, record);
    for (const Measure& measure : MeasuresWithColumns(judged))
      RestoreEstimate(measure, *base, candidate, judged);
  }
  auto& entries = *record.mutable_entries();
  std::sort(entries.pointer_begin(), entries.pointer_end(), [](const auto* a, const auto* b) {
    return std::pair(a->attempt(), a->event().sequence()) <
           std::pair(b->attempt(), b->event().sequence());
  });
  record.set_form(Record::WHOLE);
  return record;
}

}  // namespace

stored::PackedJob Pack(const Record& record, const Record& log) {
  stored::PackedJob packed;
  DescribeJob(record.report(), packed);
  AddResults(record, packed);
  const Record slim = Slim(record);
  const bool comes_back = CanonicalBytes(Restore(slim, packed)) == CanonicalBytes(record);
  AddPieces(comes_back ? slim : record, /*is_log=*/false, packed);
  AddPieces(log, /*is_log=*/true, packed);
  Seal(packed);
  return packed;
}

absl::StatusOr<Record> Unpack(const stored::PackedJob& packed) {
  ASSIGN_OR_RETURN(Record record, JoinPieces(packed, /*is_log=*/false));
  if (record.form() == Record::WHOLE) return record;
  try {
    return record.form() == Record::SLIM ? Restore(std::move(record), packed)
                                         : RestoreImport(std::move(record), packed);
  } catch (const std::exception& error) {
    return absl::DataLossError(
        fmt::format("the results of job {} are damaged ({}). Run: benchctl archive audit",
                    packed.run().job(), error.what()));
  }
}

}  // namespace bench::archive
