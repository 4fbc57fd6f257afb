// Whether a job passes (docs/reports.md). This is the one place that decides it: `--ci`, the bot's
// check, the pages and every headline only print what it says.
#pragma once

#include <optional>

#include "proto/report.pb.h"

namespace bench {

// In the order in which one overrides another, where several jobs have one outcome.
enum class Outcome { kClear, kIncomplete, kRegressed };

// How many cases of each kind a user lets pass.
struct Tolerance {
  int regressions = 0;
  int open_cases = 0;
};

// Whether it is surely less than the margin worse: `cleared`, `same` or `better`.
bool IsCleared(v1::Verdict verdict);
// Whether the case's results agree, and every measure is cleared.
bool IsCleared(const v1::CaseReport& judged);
// Whether both sides may have the case, and it has neither regressed nor been cleared.
bool IsOpen(const v1::CaseReport& judged);
// Whether it is open, and more pairs or tries could change that.
bool CanGoOn(const v1::CaseReport& judged);

struct CaseCounts {
  int regressed = 0;
  int open = 0;
  int cleared = 0;
};
CaseCounts CountCases(const v1::Report& report);

// A comparison has one, and so has a job that holds memory to a budget.
inline bool HasOutcome(const v1::Report& report) {
  return report.spec().kind() == v1::COMPARE || report.spec().kind() == v1::MEMORY;
}
// Only a job that has succeeded can be clear: the runner's last checks are part of a pass.
Outcome OutcomeOf(const v1::Report& report, const Tolerance& tolerance = {});

// The geometric mean of the compared cases' time ratios, as `ratio`, `low` and `high`.
std::optional<v1::Estimate> OverallOf(const v1::Report& report);

// The pairs that an open case needs in all, by the forecasts of its measures. Nothing if one of
// them is too noisy, or too near the margin, for any number that a job can have.
std::optional<int> PairsToSettle(const v1::CaseReport& judged);
// What measuring the open cases would take, if the job has timed any pair.
std::optional<double> SecondsToSettle(const v1::Report& report);

}  // namespace bench
