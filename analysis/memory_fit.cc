#include "analysis/memory_fit.h"

#include <algorithm>
#include <boost/math/statistics/linear_regression.hpp>

namespace bench {
namespace {

// An allocator's peak wanders by a few percent, and soon levels off. A leak does neither.
constexpr double kLeastGrowth = 0.05;

void JudgeRepeats(const std::vector<v1::MemoryPoint>& repeats, v1::MemoryFit& fit) {
  if (!repeats.empty() && repeats.back().stopped()) fit.set_keeps_growing(true);
  if (repeats.size() != kRepeatedCalls.size() || fit.keeps_growing()) return;
  const auto growth = [&](size_t i) {
    return static_cast<double>(repeats[i + 1].peak_bytes()) -
           static_cast<double>(repeats[i].peak_bytes());
  };
  const auto for_each_call = [&](size_t i) {
    return growth(i) / (kRepeatedCalls.at(i + 1) - kRepeatedCalls.at(i));
  };
  const double notable = kLeastGrowth * static_cast<double>(repeats[0].peak_bytes());
  fit.set_bytes_per_call(for_each_call(1));
  const auto rises = [&](size_t i) {
    return repeats[i + 1].least_bytes() > repeats[i].most_bytes();
  };
  fit.set_keeps_growing(rises(0) && rises(1) && growth(0) + growth(1) > notable &&
                        for_each_call(1) >= for_each_call(0) / 2);
}

}  // namespace

v1::MemoryFit FitMemory(const std::vector<v1::MemoryPoint>& points, double budget_ratio) {
  v1::MemoryFit fit;
  std::vector<double> inputs;
  std::vector<double> peaks;
  std::vector<v1::MemoryPoint> repeats;
  for (const v1::MemoryPoint& point : points) {
    *fit.add_points() = point;
    if (point.calls() > 1) {
      repeats.push_back(point);
    } else if (!point.stopped()) {
      inputs.push_back(1e6 * point.input_mb());
      peaks.push_back(static_cast<double>(point.peak_bytes()));
    }
  }
  if (std::ranges::adjacent_find(inputs, std::not_equal_to()) != inputs.end()) {
    const auto [intercept, slope] =
        boost::math::statistics::simple_ordinary_least_squares(inputs, peaks);
    fit.set_intercept_bytes(intercept);
    fit.set_slope(slope);
  }
  JudgeRepeats(repeats, fit);
  fit.set_passed(fit.has_slope() && fit.slope() < budget_ratio && !fit.keeps_growing() &&
                 std::ranges::none_of(points, &v1::MemoryPoint::stopped));
  return fit;
}

}  // namespace bench
