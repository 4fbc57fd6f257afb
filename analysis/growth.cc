#include "analysis/growth.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace bench {
namespace {

// Thousands of functions are looked at, so the bar for the count of samples is high.
constexpr double kDeviationsOfCounting = 4;
// A whole process may be slow by chance, which only the few large functions would show.
constexpr double kChanceOfSlowProcesses = 0.002;
// A busy machine spreads the differences of a large growth too widely for that test.
constexpr double kPlainRatio = 1.5;
constexpr int kPairsForPlainRatio = 5;
// Code that merely moves in memory changes by this much, in every process alike.
constexpr double kSmallestShareOfOwnCost = 0.08;
constexpr double kSmallestShareOfTotal = 0.01;

}  // namespace

void SampledPairs::Add(bool of_candidate, const std::vector<StackFrame>& stack, double cost) {
  Stack indexes;
  for (const StackFrame& frame : stack) {
    const auto [known, is_new] = indexes_.try_emplace(frame, frames_.size());
    if (is_new) frames_.push_back(frame);
    indexes.push_back(known->second);
  }
  const size_t side = of_candidate ? 1 : 0;
  OwnCost& own = own_costs_[OwnerAndCallers(indexes).front()];
  for (Costs* costs : {&own.by_pair[pairs_], &own.sums, &stacks_[indexes], &totals_})
    (*costs)[side] += cost;
  own.squares += cost * cost;
}

SampledPairs::Stack SampledPairs::OwnerAndCallers(const Stack& stack) const {
  Stack chain;
  for (auto frame = stack.rbegin(); frame != stack.rend(); ++frame) {
    if (!frames_[*frame].is_standard && std::ranges::count(chain, *frame) == 0)
      chain.push_back(*frame);
  }
  return chain.empty() ? Stack{stack.back()} : chain;
}

bool SampledPairs::IsBeyondNoise(const OwnCost& own) const {
  const double growth = own.sums[1] - own.sums[0];
  if (pairs_ < 3 || growth <= std::max({kDeviationsOfCounting * std::sqrt(own.squares),
                                        kSmallestShareOfOwnCost * own.sums[0],
                                        kSmallestShareOfTotal * totals_[0]}))
    return false;
  const auto is_plain = [](const auto& pair) {
    return pair.second[1] > kPlainRatio * pair.second[0];
  };
  if (pairs_ >= kPairsForPlainRatio && std::ranges::count_if(own.by_pair, is_plain) == pairs_)
    return true;
  const double mean = growth / pairs_;
  double squares = 0;
  for (const auto& [pair, costs] : own.by_pair) squares += std::pow(costs[1] - costs[0], 2);
  const double variance = std::max(0.0, squares - pairs_ * mean * mean) / (pairs_ - 1);
  const boost::math::students_t differences(pairs_ - 1);
  return mean > quantile(differences, 1 - kChanceOfSlowProcesses) * std::sqrt(variance / pairs_);
}

std::vector<std::string> SampledPairs::CallersOfGrowth(uint32_t function) const {
  std::map<Stack, double> chains;
  for (const auto& [stack, costs] : stacks_) {
    if (Stack chain = OwnerAndCallers(stack); chain.front() == function)
      chains[std::move(chain)] += costs[1] - costs[0];
  }
  std::vector<std::string> callers;
  for (size_t depth = 1; depth <= kMostCallers; ++depth) {
    std::erase_if(chains, [&](const auto& chain) { return chain.first.size() <= depth; });
    std::map<uint32_t, double> growths;
    for (const auto& [chain, growth] : chains) growths[chain[depth]] += growth;
    const auto most = std::ranges::max_element(growths, {}, [](auto& one) { return one.second; });
    if (most == growths.end() || most->second <= 0) break;
    callers.push_back(frames_[most->first].name);
    std::erase_if(chains, [&](const auto& chain) { return chain.first[depth] != most->first; });
  }
  return callers;
}

std::vector<v1::Explanation::Function> SampledPairs::Grown() const {
  std::multimap<double, uint32_t, std::greater<>> by_growth;
  for (const auto& [function, own] : own_costs_) {
    if (IsBeyondNoise(own)) by_growth.emplace(own.sums[1] - own.sums[0], function);
  }
  std::vector<v1::Explanation::Function> grown;
  for (const auto& [growth, index] : by_growth) {
    if (grown.size() == kMostFunctions) break;
    v1::Explanation::Function& function = grown.emplace_back();
    function.set_name(frames_[index].name);
    function.set_file(frames_[index].file);
    function.set_base(Mean(own_costs_.at(index).sums[0]));
    function.set_candidate(Mean(own_costs_.at(index).sums[1]));
    for (std::string& caller : CallersOfGrowth(index)) function.add_callers(std::move(caller));
  }
  return grown;
}

v1::Stacks SampledPairs::Stacks() const {
  v1::Stacks all;
  for (const StackFrame& frame : frames_) {
    v1::Stacks::Frame& added = *all.add_frames();
    added.set_name(frame.name);
    added.set_file(frame.file);
    added.set_is_standard(frame.is_standard);
  }
  for (const auto& [frames, costs] : stacks_) {
    v1::Stacks::Stack& stack = *all.add_stacks();
    stack.mutable_frames()->Add(frames.begin(), frames.end());
    stack.set_base(Mean(costs[0]));
    stack.set_candidate(Mean(costs[1]));
  }
  return all;
}

}  // namespace bench
