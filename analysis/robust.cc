#include "analysis/robust.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bench {

double Mean(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  return std::accumulate(values.begin(), values.end(), 0.0,
                         [&](double sum, double value) { return sum + value / count; });
}

double Median(std::vector<double> values) {
  const auto upper = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, upper);
  if (values.size() % 2 == 1) return *upper;
  return std::midpoint(*std::max_element(values.begin(), upper), *upper);
}

double TrimmedMean(std::vector<double> values) {
  std::ranges::sort(values);
  const auto cut = (std::ssize(values) + 2) / 5;
  return std::accumulate(values.begin() + cut, values.end() - cut, 0.0) /
         static_cast<double>(std::ssize(values) - 2 * cut);
}

double RobustDeviation(const std::vector<double>& values) {
  constexpr double kNormalConsistency = 1.0483;
  std::vector<double> distances;
  distances.reserve(values.size() * values.size() / 2);
  for (size_t i = 0; i < values.size(); ++i) {
    for (size_t j = 0; j < i; ++j) distances.push_back(std::abs(values[i] - values[j]));
  }
  return kNormalConsistency * Median(std::move(distances));
}

}  // namespace bench
