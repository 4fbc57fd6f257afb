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
};

// The rounds of each case, in the order of their names.
inline const std::vector<std::vector<Turns>>& Recording() {
  static const auto recording = [] {
    std::map<std::string, std::vector<Turns>> by_name;
    const std::string file = "tests/data/same-build.jsonl";
    Must(ForEachJsonLine(file, Must(ReadFile(file, kMiB)), [&](const nlohmann::json& line) {
      by_name[line["case"]].push_back({line["base_ms"], line["candidate_ms"]});
      return absl::OkStatus();
    }));
    std::vector<std::vector<Turns>> cases;
    cases.reserve(by_name.size());
    for (auto& [name, rounds] : by_name) cases.push_back(std::move(rounds));
    return cases;
  }();
  return recording;
}

// Any round of the recording, with its sides in either order.
inline Turns Recorded(int case_index, int /*round*/, Random& random) {
  const std::vector<Turns>& rounds = Recording()[case_index % Recording().size()];
  Turns turns = rounds[random() % rounds.size()];
  if (random() % 2 == 0) std::swap(turns.base, turns.candidate);
  return turns;
}

}  // namespace bench
