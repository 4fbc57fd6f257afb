// Whole comparisons with made-up or recorded noise, by the real rule and the real schedule.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <functional>

#include "analysis/case_judge.h"
#include "analysis/failure_tally.h"
#include "analysis/outcome.h"
#include "analysis/schedule.h"
#include "tests/analysis/recorded_noise.h"

namespace bench {

// Draws pair number `round` of a case, with both sides equal.
using Noise = std::function<Turns(int case_index, int round, Random&)>;

inline bool Happens(double chance, Random& random) {
  return chance > 0 && std::bernoulli_distribution(chance)(random);
}

struct Scenario {
  Noise noise = Recorded;
  double slowdown = 1;
  int reports = 500;
  int cases = 12;
  int changed_cases = cases;  // So many get the slowdown, the stalls and the cost.
  int max_pairs = 100;
  int parts = 1;
  // The job is stopped so many times, each after a random number of pairs, and then continued.
  int stops = 0;
  double crashes = 0;            // The chance for each process.
  double candidate_crashes = 0;  // The same, for the candidate alone.
  double stalls = 0;             // The chance that a step of either side takes 11 times as long.
  double candidate_stalls = 0;   // The same, for the candidate alone.
  std::function<double(Random&)> cost;  // Of a process.
  double cost_ratio = 1;
  std::string settings;  // More of them, as text.
};

class SimulatedJob {
 public:
  // The changed cases begin at a random place, and so do the recording's.
  SimulatedJob(const Scenario& scenario, Random& random)
      : scenario_(scenario),
        random_(random),
        settings_(FromText<v1::Settings>(fmt::format("noise_threshold: 0.05 max_pairs: {} {}",
                                                     scenario.max_pairs, scenario.settings))),
        first_changed_(static_cast<int>(random() % scenario.cases)),
        first_recorded_(static_cast<int>(random() % 1032)),
        trials_(scenario.cases, FromText<v1::CaseTrials>("candidate {}")) {
    if (scenario.cost) listed_.add_costs("files");
  }

  bool IsChanged(int index) const {
    return (index + scenario_.cases - first_changed_) % scenario_.cases < scenario_.changed_cases;
  }

  // Takes over the pairs so far, and tries at most so many more. Each try takes a second.
  v1::Report Measure(double budget) {
    settings_.set_budget_seconds(budget);
    Rule3 rule({settings_, scenario_.cases});
    for (int index = 0; index < scenario_.cases; ++index)
      rule.AddCase(listed_, index % scenario_.parts);
    Schedule schedule(rule, settings_, /*is_calibration=*/false);
    for (const auto& [index, pair] : pairs_)
      schedule.Record(index, pair, 1, trials_[index].failures());
    std::vector<FailureTally> tallies;
    tallies.reserve(trials_.size());
    for (const v1::CaseTrials& trials : trials_)
      tallies.emplace_back(rule.terms()).Resume(trials.failures(), /*pairs=*/0);
    while (const std::optional<size_t> next = schedule.Next()) {
      const int index = static_cast<int>(*next);
      schedule.Charge(1);
      const double more_crashes = IsChanged(index) ? scenario_.candidate_crashes : 0;
      const auto outcome = tallies[index].Take(DrawTrial(0), DrawTrial(more_crashes),
                                               /*timed_out=*/false, trials_[index]);
      if (outcome == FailureTally::Outcome::kGiveUp) schedule.Drop(index);
      if (outcome != FailureTally::Outcome::kWorked) continue;
      const int steps = schedule.StepsFor(index, /*step_seconds=*/0.1);
      v1::Pair pair =
          DrawPair(index, schedule.Pairs(index), steps >= kFewestStepsOfLongPair ? steps : 1);
      schedule.Record(index, pair, 1, trials_[index].failures());
      if (scenario_.stops > 0) pairs_.emplace_back(index, std::move(pair));
    }
    v1::Report report;
    report.set_state(v1::SUCCEEDED);
    for (int index = 0; index < scenario_.cases; ++index)
      *report.add_cases() = JudgeCase(listed_, trials_[index], rule, index);
    return report;
  }

 private:
  v1::Trial DrawTrial(double more_crashes) {
    v1::Trial trial;
    if (Happens(scenario_.crashes + more_crashes, random_)) trial.set_result(v1::Trial::FAILED);
    return trial;
  }

  // A long pair repeats its turns. So it meets more stalls, and is otherwise no more precise, which
  // is the worst that the recording allows.
  v1::Pair DrawPair(int index, int round, size_t least_steps) {
    Turns turns = scenario_.noise(index + first_recorded_, round, random_);
    for (size_t i = 0; turns.base.size() < least_steps; ++i) {
      turns.base.push_back(turns.base[i]);
      turns.candidate.push_back(turns.candidate[i]);
    }
    const bool is_changed = IsChanged(index);
    for (double& timing : turns.base) timing *= Happens(scenario_.stalls, random_) ? 11 : 1;
    for (double& timing : turns.candidate) {
      const double stalls = scenario_.stalls + (is_changed ? scenario_.candidate_stalls : 0);
      timing *= (Happens(stalls, random_) ? 11 : 1) * (is_changed ? scenario_.slowdown : 1);
    }
    v1::Pair pair = PairOfTimings(turns.base, turns.candidate);
    pair.mutable_base()->set_peak_bytes(turns.base_peak);
    pair.mutable_candidate()->set_peak_bytes(turns.candidate_peak);
    if (!scenario_.cost) return pair;
    (*pair.mutable_base()->mutable_samples(0)->mutable_metrics())["files"] =
        scenario_.cost(random_);
    (*pair.mutable_candidate()->mutable_samples(0)->mutable_metrics())["files"] =
        scenario_.cost(random_) * (is_changed ? scenario_.cost_ratio : 1);
    return pair;
  }

  const Scenario& scenario_;
  Random& random_;
  v1::Settings settings_;
  int first_changed_;
  int first_recorded_;
  v1::Case listed_;
  std::vector<v1::CaseTrials> trials_;
  std::vector<std::pair<int, v1::Pair>> pairs_;
};

}  // namespace bench
