// From sampled stacks to the functions whose cost grew (docs/comparing.md).
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "proto/events.pb.h"

namespace bench {

struct StackFrame {
  std::string name;
  std::string file;
  bool is_standard = false;  // Its cost counts for its caller.

  auto operator<=>(const StackFrame&) const = default;
};

// The samples of several pairs of processes. Costs come out as means over the pairs.
class SampledPairs {
 public:
  static constexpr size_t kMostFunctions = 20;
  static constexpr size_t kMostCallers = 6;

  void StartPair() { ++pairs_; }
  int pairs() const { return pairs_; }
  // To the latest pair. `stack` is not empty, and has its outermost frame first. `cost` is what the
  // sample stands for in one step.
  void Add(bool of_candidate, const std::vector<StackFrame>& stack, double cost);
  // Of all costs, those added later too.
  void set_scale(double scale) { scale_ = scale; }

  double Total(bool of_candidate) const { return Mean(totals_[of_candidate ? 1 : 0]); }
  // Those that grew beyond the noise, the largest growth first. It takes three pairs to tell.
  std::vector<v1::Explanation::Function> Grown() const;
  v1::Stacks Stacks() const;

 private:
  using Stack = std::vector<uint32_t>;
  using Costs = std::array<double, 2>;

  struct OwnCost {
    std::map<int, Costs> by_pair;
    Costs sums{};
    double squares = 0;
  };

  double Mean(double sum) const { return pairs_ == 0 ? 0 : scale_ * sum / pairs_; }
  // The function whose own cost the stack is, and then its callers, without standard frames.
  Stack OwnerAndCallers(const Stack& stack) const;
  bool IsBeyondNoise(const OwnCost& own) const;
  std::vector<std::string> CallersOfGrowth(uint32_t function) const;

  int pairs_ = 0;
  double scale_ = 1;
  Costs totals_{};
  std::vector<StackFrame> frames_;
  std::map<StackFrame, uint32_t> indexes_;
  std::map<Stack, Costs> stacks_;
  std::map<uint32_t, OwnCost> own_costs_;
};

}  // namespace bench
