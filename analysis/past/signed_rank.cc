#include "analysis/past/signed_rank.h"

#include <algorithm>
#include <cmath>

namespace bench {

std::vector<double> WalshAverages(const std::vector<double>& values) {
  std::vector<double> averages;
  averages.reserve(values.size() * (values.size() + 1) / 2);
  for (size_t i = 0; i < values.size(); ++i) {
    for (size_t j = 0; j <= i; ++j) averages.push_back((values[i] + values[j]) / 2);
  }
  return averages;
}

// Boost.Math lacks this distribution. Each rank joins the sum with a chance of one half.
SignedRankIntervals::SignedRankIntervals(double error, int max_values)
    : error_(error), skipped_{-1} {
  std::vector<double> chance_of_sum = {1.0};
  for (int rank = 1; rank <= max_values; ++rank) {
    chance_of_sum.resize(chance_of_sum.size() + rank);
    for (auto sum = std::ssize(chance_of_sum) - 1; sum >= 0; --sum) {
      chance_of_sum[sum] = (chance_of_sum[sum] + (sum >= rank ? chance_of_sum[sum - rank] : 0)) / 2;
    }
    int skipped = -1;
    double tail = chance_of_sum[0];
    while (tail <= error / 2) tail += chance_of_sum[++skipped + 1];
    skipped_.push_back(skipped);
  }
}

int SignedRankIntervals::FewestValues(double error) {
  return static_cast<int>(std::ceil(std::log2(2 / error)));
}

std::optional<Interval> SignedRankIntervals::For(int count, std::vector<double>& averages) const {
  const int skipped = skipped_.at(count);
  if (skipped < 0) return std::nullopt;
  const auto nth = [&](ptrdiff_t index) {
    std::ranges::nth_element(averages, averages.begin() + index);
    return averages[index];
  };
  return Interval{nth(skipped), nth(std::ssize(averages) - 1 - skipped)};
}

}  // namespace bench
