// A rule turns the pairs of one job into verdicts (docs/statistics.md). It has versions: a job is
// judged by one, and `verify` derives its verdicts again by the same. So a released version never
// changes. New jobs get rule_3.h, and the others are in past/.
#pragma once

#include <algorithm>
#include <memory>

#include "analysis/case_series.h"

namespace bench {

inline constexpr int kNewestRule = 3;
inline constexpr int kMostPairs = 500;
// Margins are below this, so that `--margin 3` is not taken for 300%.
inline constexpr double kMarginLimit = 2;

// The slowdown or growth that a pass rules out.
inline double MarginOf(const v1::Settings& settings) {
  const double threshold = settings.noise_threshold();
  return settings.has_margin() ? std::max(settings.margin(), threshold) : 2 * threshold;
}

// A change beyond the margin must be able to count, so the threshold is never above it.
inline void SetMargin(double margin, v1::Settings& settings) {
  settings.set_margin(margin);
  settings.set_noise_threshold(std::min(settings.noise_threshold(), margin));
}

class Rule {
 public:
  struct Terms {
    Terms(const v1::Settings& settings, int all_cases)
        : threshold(settings.noise_threshold()),
          margin(MarginOf(settings)),
          max_pairs(settings.max_pairs()),
          cases(all_cases) {}

    double threshold;
    double margin;
    int max_pairs;
    int cases;  // Of the whole job. They share its allowance for false alarms.
  };

  static std::unique_ptr<Rule> Create(int version, const Terms& terms);
  virtual ~Rule() = default;

  virtual int version() const = 0;
  const Terms& terms() const { return terms_; }

  // Gives its index. The runners of a job's parts can't see each other's pairs, so the cases of one
  // part never bear on the verdicts of another's. All of a part's cases come before its first pair.
  virtual size_t AddCase(const v1::Case& listed, int part) = 0;
  // In the order in which they were measured.
  virtual void Add(size_t index, const v1::Pair& pair) = 0;
  // `measure` is a place among the measures of the case's series.
  virtual v1::Estimate Judge(size_t index, size_t measure) const = 0;

  size_t size() const { return series_.size(); }
  const CaseSeries& Series(size_t index) const { return series_[index]; }

 protected:
  explicit Rule(const Terms& terms) : terms_(terms) {}

  size_t AddSeries(const std::vector<Measure>& measures) {
    series_.emplace_back(measures);
    return series_.size() - 1;
  }
  CaseSeries& MutableSeries(size_t index) { return series_[index]; }

 private:
  Terms terms_;
  std::vector<CaseSeries> series_;
};

}  // namespace bench
