#pragma once

#include <nlohmann/json.hpp>
#include <random>

#include "base/files.h"
#include "base/json_text.h"
#include "tests/check.h"

namespace bench {

using Random = std::mt19937_64;
using Timings = std::vector<double>;
struct Turns {
  Timings base;
  Timings candidate;
  int64_t base_peak = 0;  // If it was recorded.
  int64_t candidate_peak = 0;
};
// The rounds of each case, in the order of their names.
using Rounds = std::vector<std::vector<Turns>>;

// Of one build on both sides. docs/statistics.md describes the recordings.
inline const Rounds& Recording(const std::string& name = "same-build") {
  static std::map<std::string, Rounds> recordings;
  Rounds& cases = recordings[name];
  if (!cases.empty()) return cases;
  std::map<std::string, std::vector<Turns>> by_name;
  const std::string file = "tests/data/" + name + ".jsonl";
  Must(ForEachJsonLine(file, Must(ReadFile(file, kMiB)), [&](const nlohmann::json& line) {
    by_name[line["case"]].push_back({line["base_ms"], line["candidate_ms"],
                                     line.value("base_peak_kb", 0),
                                     line.value("candidate_peak_kb", 0)});
    return absl::OkStatus();
  }));
  for (auto& [case_name, rounds] : by_name) cases.push_back(std::move(rounds));
  return cases;
}

// Any round of that case, with its sides in either order.
inline Turns DrawRound(const Rounds& recording, int case_index, Random& random) {
  const std::vector<Turns>& rounds = recording[case_index % recording.size()];
  Turns turns = rounds[random() % rounds.size()];
  if (random() % 2 == 0) {
    std::swap(turns.base, turns.candidate);
    std::swap(turns.base_peak, turns.candidate_peak);
  }
  return turns;
}

inline Turns Recorded(int case_index, int /*round*/, Random& random) {
  return DrawRound(Recording(), case_index, random);
}

}  // namespace bench
