#include "report/pairs_file.h"

#include <nlohmann/json.hpp>
#include <numeric>
#include <unordered_map>

#include "analysis/case_judge.h"
#include "analysis/schedule.h"
#include "base/json_text.h"
#include "base/text.h"
#include "report/input_limits.h"

namespace bench {
namespace {

using nlohmann::json;

struct Recording {
  std::string name;
  std::string suite;
  std::vector<std::pair<std::vector<double>, std::vector<double>>> pairs;
};

absl::StatusOr<std::vector<double>> ReadTimings(const json& line, const char* field) {
  const json& value = Member(line, field);
  std::vector<double> timings;
  timings.reserve(value.size());
  // Iterating over a single number gives that number.
  for (const json& timing : value) {
    if (value.is_object() || !timing.is_number() || !IsPlausibleTime(timing)) break;
    timings.push_back(timing);
  }
  if (timings.empty() || timings.size() != value.size()) {
    return BadInput("{} must be a time above zero, or a list of them, but is {}.", field,
                    Describe(value));
  }
  return timings;
}

absl::StatusOr<std::vector<Recording>> ReadRecordings(const std::string& source,
                                                      const std::string& text, size_t max_pairs) {
  std::vector<Recording> recordings;
  std::unordered_map<std::string, size_t> index_of;
  RETURN_IF_ERROR(ForEachJsonLine(source, text, [&](const json& line) {
    ASSIGN_OR_RETURN(const std::string name, ReadCaseName(line, "case"));
    ASSIGN_OR_RETURN(auto base, ReadTimings(line, "base_ms"));
    ASSIGN_OR_RETURN(auto candidate, ReadTimings(line, "candidate_ms"));
    if (base.size() != candidate.size()) {
      return BadInput("base_ms has {} and candidate_ms has {}. In lockstep, they have as many.",
                      Count(base.size(), "timing"), candidate.size());
    }
    const auto [known, is_new] = index_of.try_emplace(name, recordings.size());
    if (is_new) {
      if (recordings.size() == kMaxInputCases) return TooManyCases();
      const json& suite = Member(line, "suite");
      recordings.push_back({name, suite.is_string() ? TidyName(suite.get<std::string>()) : ""});
    }
    auto& pairs = recordings[known->second].pairs;
    if (pairs.size() < max_pairs) pairs.emplace_back(std::move(base), std::move(candidate));
    return absl::OkStatus();
  }));
  if (recordings.empty()) return BadInput("{} is empty: it holds no pair.", source);
  return recordings;
}

// Those that come before any pair.
std::vector<v1::Event> OpeningEvents(const std::vector<Recording>& recordings) {
  std::vector<v1::Event> events(1 + recordings.size());
  v1::CaseList& selection = *events[0].mutable_selection();
  selection.set_rule(kNewestRule);
  for (const Recording& recording : recordings) {
    v1::Case& listed = *selection.add_cases();
    listed.set_suite(recording.suite);
    listed.set_name(recording.name);
    listed.set_lacks_memory(true);
    v1::CaseTrials& trials = *events[selection.cases_size()].mutable_trials();
    trials.set_case_name(recording.name);
    trials.mutable_candidate();
  }
  return events;
}

}  // namespace

absl::StatusOr<v1::Report> ReplayPairsFile(const fs::path& file, const v1::Settings& settings) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file, kMaxInputBytes));
  return ReplayPairs(file.string(), text, settings);
}

absl::StatusOr<v1::Report> ReplayPairs(const std::string& source, const std::string& text,
                                       const v1::Settings& settings,
                                       std::vector<v1::Event>* events) {
  ASSIGN_OR_RETURN(const auto recordings, ReadRecordings(source, text, settings.max_pairs()));
  if (events != nullptr) *events = OpeningEvents(recordings);
  v1::Report report;
  report.set_state(v1::SUCCEEDED);
  report.set_paired(true);
  *report.mutable_spec()->mutable_settings() = settings;
  report.set_rule(kNewestRule);
  Rule3 rule({settings, static_cast<int>(recordings.size())});
  for (size_t i = 0; i < recordings.size(); ++i) rule.AddCase({TimeMeasure()}, /*part=*/0);

  // Round by round, and each case only as far as a live job would take it.
  std::vector<size_t> open(recordings.size());
  std::iota(open.begin(), open.end(), 0);
  for (size_t round = 0; !open.empty(); ++round) {
    std::erase_if(open, [&](size_t index) {
      const auto& pairs = recordings[index].pairs;
      v1::Pair pair = PairOfTimings(pairs[round].first, pairs[round].second);
      pair.set_case_name(recordings[index].name);
      rule.Add(index, pair);
      if (events != nullptr) *events->emplace_back().mutable_pair() = std::move(pair);
      return round + 1 == pairs.size() || NeedOf(rule, index, settings) == Need::kNothing;
    });
  }

  v1::CaseTrials both_worked;
  both_worked.mutable_candidate();
  for (size_t index = 0; index < recordings.size(); ++index) {
    v1::CaseReport& judged = *report.add_cases() = JudgeCase({}, both_worked, rule, index);
    judged.set_name(recordings[index].name);
    judged.set_suite(recordings[index].suite);
  }
  return report;
}

}  // namespace bench
