#include "report/stacks.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/measures.h"
#include "base/text.h"

namespace bench {
namespace {

constexpr int kDeepestStack = 300;
constexpr size_t kLongestFrameName = 200;

}  // namespace

std::string NameOfFlameFile(const v1::Explanation& explanation) {
  return fmt::format("{}{}-{}.svg", kPrefixOfFlameFiles, explanation.case_name(),
                     explanation.measure());
}

absl::StatusOr<v1::Stacks> ReadStacks(const v1::Explanation& explanation, int64_t job,
                                      const ReadArtifact& read) {
  if (explanation.stacks().empty()) return absl::NotFoundError("the explanation has no stacks.");
  ASSIGN_OR_RETURN(const std::string data,
                   read(explanation.job() != 0 ? explanation.job() : job, explanation.stacks()));
  v1::Stacks stacks;
  const auto is_sound = [&](const v1::Stacks::Stack& stack) {
    return stack.base() >= 0 && stack.candidate() >= 0 && stack.base() + stack.candidate() < 1e15 &&
           stack.frames_size() <= kDeepestStack &&
           std::ranges::all_of(
               stack.frames(), [&](int64_t index) { return index < stacks.frames_size(); });
  };
  if (!stacks.ParseFromString(data) || !std::ranges::all_of(stacks.stacks(), is_sound))
    return absl::NotFoundError("the runner has sent stacks that make no sense.");
  for (v1::Stacks::Frame& frame : *stacks.mutable_frames()) {
    for (std::string* text : {frame.mutable_name(), frame.mutable_file()})
      *text = Shorten(PrintableLine(*text), kLongestFrameName);
  }
  return stacks;
}

std::string FoldedStacks(const v1::Stacks& stacks, const v1::Explanation& explanation,
                         bool of_candidate) {
  const double in_unit = explanation.measure() == MemoryMeasure().name ? 1 : 1e6;
  std::map<std::string, double> costs;
  for (const v1::Stacks::Stack& stack : stacks.stacks()) {
    std::vector<std::string> names;
    for (const uint32_t index : stack.frames())
      std::ranges::replace(names.emplace_back(stacks.frames(static_cast<int>(index)).name()), ';',
                           ',');
    costs[Join(names, ";")] += in_unit * (of_candidate ? stack.candidate() : stack.base());
  }
  std::string text;
  for (const auto& [line, cost] : costs) {
    if (cost >= 0.5) text += fmt::format("{} {:.0f}\n", line, std::round(cost));
  }
  return text;
}

}  // namespace bench
