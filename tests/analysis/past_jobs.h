// Jobs that meet every branch of the past rules. tests/data/past-rules.txt has what release 630a90b
// made of them, so nothing here may change.
#pragma once

#include <fmt/core.h>

#include "analysis/attempt_record.h"
#include "analysis/selection.h"
#include "tests/analysis/recorded_noise.h"

namespace bench {

struct PastCase {
  const char* name;
  int pairs;
  double time = 1;  // These three are the candidate's, over the base's.
  double memory = 1;
  double cost = 1;
  bool is_quiet = false;
  int stalling_side = -1;  // 0 for the base, and 1 for the candidate.
  bool has_two_speeds = false;
};

inline const std::vector<PastCase>& PastCases() {
  static const std::vector<PastCase> cases = {
      {"equal", 40},
      {"equal and quiet", 9, 1, 1, 1, true},
      {"3% slower", 26, 1.03},
      {"at the threshold", 40, 1.05, 1.05, 1.05, true},
      {"10% slower", 33, 1.1},
      {"10% faster", 21, 0.9},
      {"30% slower", 6, 1.3, 1, 1, true},
      {"doubled", 8, 2, 2, 2},
      {"doubled, cut short", 2, 2},
      {"halved", 9, 0.5, 0.5, 0.5, true},
      {"hungrier", 17, 1, 1.12},
      {"costlier", 17, 1, 1, 1.1},
      {"the base stalls", 30, 1, 1, 1, false, 0},
      {"the candidate stalls", 30, 1, 1, 1, false, 1},
      {"the candidate stalls, cut short", 4, 1, 1, 1, true, 1},
      {"two speeds", 14, 1, 1, 1, true, -1, true},
  };
  return cases;
}

// Uses no distribution of the standard library, since those differ between its makers.
inline v1::Pair PastPair(const PastCase& past, int index, Random& random) {
  const auto wobble = [&](double most) {
    return 1 + most * static_cast<double>(random() % 1000) / 1000;
  };
  Turns turns = Recorded(index, 0, random);
  v1::Pair pair;
  pair.set_case_name(past.name);
  for (const int side : {0, 1}) {
    v1::Process& process = side == 1 ? *pair.mutable_candidate() : *pair.mutable_base();
    const double luck = past.has_two_speeds && random() % 2 == 0 ? 2 : 1;
    const double cost = std::round(100 * wobble(past.is_quiet ? 0 : 0.04));
    for (double ms : side == 1 ? turns.candidate : turns.base) {
      if (past.is_quiet) ms = 10 * wobble(0.02);
      if (past.stalling_side == side && random() % 6 == 0) ms *= 11;
      v1::Sample& sample = *process.add_samples();
      sample.set_elapsed_ms(ms * luck * (side == 1 ? past.time : 1));
      (*sample.mutable_metrics())["files"] = cost * (side == 1 ? past.cost : 1);
    }
    process.set_peak_bytes(std::lround(1e8 * wobble(0.03) * (side == 1 ? past.memory : 1)));
  }
  return pair;
}

inline v1::Report JudgePastJob(int rule, int max_pairs, int parts) {
  v1::Report report;
  report.set_state(v1::SUCCEEDED);
  v1::Settings& settings = *report.mutable_spec()->mutable_settings();
  settings.set_rule(rule);
  settings.set_noise_threshold(0.05);
  settings.set_max_pairs(max_pairs);
  std::vector<v1::Case> listed(PastCases().size());
  for (size_t index = 0; index < listed.size(); ++index) {
    listed[index].set_name(PastCases()[index].name);
    listed[index].add_costs("files");
  }
  Random random(2026);
  AttemptRecord record(report);
  for (int part = 0; part < parts; ++part) {
    v1::Event selected;
    v1::CaseList& selection = *selected.mutable_selection();
    selection.set_rule(rule);
    selection.mutable_cases()->Add(listed.begin(), listed.end());
    selection.mutable_part()->set_number(part);
    selection.mutable_part()->set_count(parts);
    record.Add(selected);
    for (int round = 0; round < max_pairs; ++round) {
      for (int index = 0; const PastCase& past : PastCases()) {
        v1::Event event;
        event.mutable_trials()->set_case_name(past.name);
        event.mutable_trials()->mutable_candidate();
        record.Add(event);
        *event.mutable_pair() = PastPair(past, index++, random);
        if (round < past.pairs) record.Add(event);
      }
    }
  }
  record.AddCases();
  return report;
}

// Each case's report, under a name for its job.
inline std::vector<std::pair<std::string, v1::CaseReport>> JudgePastJobs() {
  std::vector<std::pair<std::string, v1::CaseReport>> all;
  for (const auto& [rule, max_pairs, parts] :
       {std::array{1, 40, 1}, {1, 10, 1}, {2, 40, 1}, {2, 40, 2}, {2, 10, 1}, {2, 4, 1}}) {
    const v1::Report report = JudgePastJob(rule, max_pairs, parts);
    for (const v1::CaseReport& judged : report.cases())
      all.emplace_back(fmt::format("rule {}, {} pairs, {} parts", rule, max_pairs, parts), judged);
  }
  return all;
}

}  // namespace bench
