#include "analysis/past/plain_change.h"

#include <algorithm>
#include <cmath>

namespace bench {
namespace {

constexpr double kLeastPlainChange = 0.15;
// For a whole report. Nobody waits to hear of an improvement, so that gets little.
constexpr double kFalseWorse = 1.0 / 256;
constexpr double kFalseBetter = 1.0 / 2048;
// By then the signed ranks have an answer of their own.
constexpr int kMostPairsForPlain = 12;
constexpr int kNoisyMeasuresOfCase = 2;  // Time and memory.

double Range(const std::vector<double>& values) {
  return values.empty() ? 0 : std::ranges::max(values) - std::ranges::min(values);
}

double WidestRange(const MeasureSeries& series) {
  return std::max(Range(series.typical), Range(series.total));
}

}  // namespace

PlainChanges::PlainChanges(double threshold, int cases)
    : least_(std::log1p(std::max(threshold, kLeastPlainChange))), unknown_cases_(cases) {}

void PlainChanges::Add(const v1::Pair& pair, CaseSeries& series, std::span<PlainAfter> plain) {
  for (const MeasureSeries& one : series.measures()) {
    if (const auto own = ranges_.find(WidestRange(one)); own != ranges_.end()) ranges_.erase(own);
  }
  series.Add(pair);
  if (series.pairs() == kFewestPairs - 1) --unknown_cases_;
  for (size_t place = 0; const MeasureSeries& one : series.measures()) {
    Look(one.measure, one.typical, plain[place].typical);
    Look(one.measure, one.total, plain[place++].total);
    if (const double range = WidestRange(one); range > least_) ranges_.insert(range);
  }
}

void PlainChanges::Look(const Measure& measure, const std::vector<double>& ratios,
                        int& plain_after) const {
  const int pairs = static_cast<int>(ratios.size());
  if (plain_after > 0 || pairs < kFewestPairs || pairs > kMostPairsForPlain) return;
  const auto [low, high] = std::ranges::minmax(ratios);
  const bool rise = low > 0;
  const double nearest = rise ? low : -high;
  if (nearest <= least_ || high - low >= nearest) return;

  const double allowance = measure.VerdictOn(rise) == v1::WORSE ? kFalseWorse : kFalseBetter;
  // A series whose ratios lie as far apart as this change is large might have faked it.
  double room = std::ldexp(allowance, 2 * pairs) - 1;  // For so many wild series besides this one.
  room -= kNoisyMeasuresOfCase * std::max(unknown_cases_, 0);
  for (auto other = ranges_.rbegin(); room >= 0 && other != ranges_.rend() && *other > nearest;
       ++other)
    --room;
  if (room >= 0) plain_after = pairs;
}

}  // namespace bench
