// Comparisons of one case with the recorded noise, by the real rule, and a branch that is watched
// with them.
#pragma once

#include "analysis/change_points.h"
#include "analysis/schedule.h"
#include "tests/analysis/recorded_noise.h"

namespace bench {

inline constexpr double kThreshold = 0.05;
inline constexpr int kRecordedCases = 12;
inline constexpr int kCommits = 500;

// The candidate is truly `ratio` times as slow.
inline v1::CaseReport SimulateCase(int recorded_case, double ratio, const v1::Settings& settings,
                                   int cases, Random& random) {
  Rule3 rule({settings, cases});
  rule.AddCase({TimeMeasure()}, /*part=*/0);
  while (NeedOf(rule, 0, settings) != Need::kNothing) {
    Turns turns = Recorded(recorded_case, 0, random);
    for (double& timing : turns.candidate) timing *= ratio;
    rule.Add(0, PairOfTimings(turns.base, turns.candidate));
  }
  v1::CaseReport judged;
  judged.set_name("case");
  judged.set_status(v1::CaseReport::COMPARED);
  judged.set_pairs(rule.Series(0).pairs());
  *judged.mutable_time() = rule.Judge(0, 0);
  return judged;
}

// True levels: from commit `first` on, so many commits in a row are each slower by `ratio`.
inline std::vector<double> Levels(int first, int commits, double ratio) {
  std::vector<double> levels(kCommits);
  for (int i = 0; i < kCommits; ++i)
    levels[i] = std::pow(ratio, std::clamp(i - first + 1, 0, commits));
  return levels;
}

struct Watched {
  std::vector<v1::Estimate> links;  // Of each commit but the first, against its parent.
  std::vector<history_record::Change> changes;
  int confirming_jobs = 0;
};

class SimulatedWatcher {
 public:
  Watched Watch(int recorded_case, const std::vector<double>& levels) {
    Watched watched;
    history_record::Trend trend;
    trend.set_measure("time");
    for (int commit = 1; commit < kCommits; ++commit) {
      const v1::CaseReport judged =
          Link(recorded_case % kRecordedCases, levels[commit] / levels[commit - 1]);
      watched.links.push_back(judged.time());
      history_record::Trend::Link link;
      link.set_from(std::to_string(commit - 1));
      link.set_to(std::to_string(commit));
      *link.mutable_probe() = ProbesOf(judged).at("time");
      for (AddLink(trend, link, kThreshold); trend.has_suspected_from();
           ++watched.confirming_jobs) {
        const double ratio =
            levels[commit] / levels[std::stoi(trend.links(trend.suspected_from()).from())];
        const auto direct = ProbesOf(SimulateCase(recorded_case, ratio, following_, 1, random_));
        if (const auto change = Confirm(trend, direct.at("time")))
          watched.changes.push_back(*change);
      }
    }
    return watched;
  }

 private:
  // Those without a change are drawn from a pool, since there are hundreds of thousands.
  v1::CaseReport Link(int recorded_case, double ratio) {
    constexpr size_t kPool = 1000;
    if (ratio != 1) return SimulateCase(recorded_case, ratio, following_, 50, random_);
    std::vector<v1::CaseReport>& pool = unchanged_[recorded_case];
    while (pool.size() < kPool)
      pool.push_back(SimulateCase(recorded_case, 1, following_, 50, random_));
    return pool[random_() % kPool];
  }

  Random random_{2026};
  v1::Settings following_ = FromText<v1::Settings>(
      "noise_threshold: 0.05 margin: 0.05 settles_both_ways: true max_pairs: 100");
  std::map<int, std::vector<v1::CaseReport>> unchanged_;
};

}  // namespace bench
