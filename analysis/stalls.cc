#include "analysis/stalls.h"

#include <cmath>

#include "analysis/robust.h"

namespace bench {
namespace {

// The score below is the root of k if k pairs have like stalls, all on one side. At first, one is
// reason enough to look further.
constexpr double kScoreOfOneStall = 0.9;
constexpr double kScoreOfThreeStalls = 1.65;
constexpr double kScoreOfFourStalls = 1.95;

}  // namespace

std::optional<Stalls> FindStalls(const MeasureSeries& series, double threshold) {
  const std::vector<double>& totals = series.total;
  if (totals.empty()) return std::nullopt;
  const double limit = std::log1p(threshold);
  const double total = Mean(totals);
  const double typical = Median(series.typical);
  const double excess = total > 0 ? total - typical : typical - total;
  if (std::abs(total) <= limit || excess <= limit / 2) return std::nullopt;

  double squares = 0;
  for (const double one : totals) squares += (one - typical) * (one - typical);
  const double score = excess * static_cast<double>(totals.size()) / std::sqrt(squares);
  if (score < (totals.size() < kPairsToExcuseAStall ? kScoreOfOneStall : kScoreOfThreeStalls))
    return std::nullopt;
  return Stalls{total > 0, score >= kScoreOfFourStalls && excess > limit};
}

}  // namespace bench
