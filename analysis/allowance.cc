#include "analysis/allowance.h"

#include <algorithm>
#include <cmath>

namespace bench {
namespace {

// These four add up to 1 in 100. Nobody waits to hear of a gain, so that gets little.
constexpr double kEvenForWorse = 0.003;
constexpr double kEvenForBetter = 0.0005;
constexpr double kPoolForWorse = 0.006;
constexpr double kPoolForBetter = 0.0005;

// A first pair of this size or more takes the most. The rest is for a second suspect.
constexpr double kFullSize = 0.45;
constexpr double kMostOfPool = 0.85;
constexpr double kLeastSize = 0.1;

}  // namespace

size_t Allowance::AddSeries(double weight) {
  accounts_.push_back({.even = weight * of_case_});
  of_part_ += weight * of_case_;
  return accounts_.size() - 1;
}

void Allowance::Stake(size_t series, double size) {
  if (size < kLeastSize) return;
  Account& account = accounts_[series];
  account.of_pool = kMostOfPool * std::pow(std::min(size / kFullSize, 1.0), 4);
  account.pool_before = pool_left_;
  pool_left_ *= 1 - account.of_pool;
  suspects_.push_back(series);
}

void Allowance::NoteChange(size_t series) {
  accounts_[series].has_changed = true;
  ++changes_;
  // A suspect that has proved its change gives its stake back.
  pool_left_ = 1;
  for (const size_t suspect : suspects_) {
    Account& account = accounts_[suspect];
    account.pool_before = pool_left_;
    if (!account.has_changed) pool_left_ *= 1 - account.of_pool;
  }
}

double Allowance::Needed(size_t series, bool for_worse) const {
  const Account& account = accounts_[series];
  const double even = (for_worse ? kEvenForWorse : kEvenForBetter) * account.even * (1 + changes_);
  const double pool = (for_worse ? kPoolForWorse : kPoolForBetter) * of_part_;
  return -std::log(even + pool * account.pool_before * account.of_pool);
}

}  // namespace bench
