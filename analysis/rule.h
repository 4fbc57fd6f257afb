// The verdict rule (docs/verdicts.md).
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "analysis/signed_rank.h"
#include "proto/report.pb.h"

namespace bench {

inline constexpr int kMostPairs = 500;

enum class Quantity { kTime, kMemory };

// Its data are one log ratio for each pair of a case, at most `max_pairs` of them.
class Rule {
 public:
  // `cases` is how many the report has: they share its allowance for error.
  Rule(double threshold, int max_pairs, int cases);
  Rule(const v1::Settings& settings, int cases)
      : Rule(settings.noise_threshold(), settings.max_pairs(), cases) {}

  double threshold() const { return std::expm1(log_threshold_); }
  int max_pairs() const { return looks_.front(); }
  // The numbers of pairs at which a case may stop because of its values.
  bool IsLook(int pairs) const;
  // The first look at or after `pairs`, or else the last one.
  int NextLook(int pairs) const;
  // The first look at which time can be `worse` or `better`. It may be beyond `max_pairs`.
  int FewestPairsForChange() const { return time_.first_look; }
  // A warning, if it is.
  std::optional<std::string> TooFewPairsAdvice() const;

  // Whether this is a look, with a verdict clear enough to stop early on.
  bool AllowsStop(const std::vector<double>& log_ratios, Quantity quantity) const;
  // For a case that was allowed to stop, or ran out of pairs or budget. Leaves out `base` and
  // `candidate`.
  v1::Estimate Judge(const std::vector<double>& log_ratios,
                     Quantity quantity = Quantity::kTime) const;

  // Whether an inconclusive estimate lies wholly beyond the threshold, on the worse side. It is
  // then only short of the pairs that the error allowance asks for.
  static bool LooksWorse(const v1::Estimate& estimate, double threshold) {
    return estimate.verdict() == v1::INCONCLUSIVE && estimate.low() > 1 + threshold;
  }

 private:
  // How one kind of verdict spends its allowance.
  struct Spending {
    SignedRankIntervals early;  // At each look from `first_look` on, but the last.
    SignedRankIntervals last;
    int first_look;
  };
  Spending SpendOnChange(double allowance) const;
  Spending SpendOnSame() const;
  const Spending& Change(Quantity quantity) const {
    return quantity == Quantity::kTime ? time_ : memory_;
  }
  v1::Verdict Decide(double centre, const std::optional<Interval>& wide,
                     const std::optional<Interval>& narrow) const;
  void Forecast(const std::vector<double>& log_ratios, double centre, const Spending& change,
                v1::Estimate& estimate) const;

  double log_threshold_;
  std::vector<int> looks_;  // Descending.
  Spending time_;
  Spending memory_;
  Spending same_;
};

}  // namespace bench
