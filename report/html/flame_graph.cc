#include "report/html/flame_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "analysis/measures.h"
#include "report/html/page.h"
#include "report/phrases.h"

namespace bench {
namespace {

constexpr int kTopOfFrames = 56;
constexpr int kFrameHeight = 18;
constexpr size_t kMostFlameFrames = 3000;
// In percent of the whole.
constexpr double kNarrowestFrame = 0.2;
constexpr double kNarrowestFocus = 5;
// Of its own cost. A narrow frame has few samples, so it must also matter to the whole.
constexpr double kShareOfTrend = 0.1;
constexpr double kShareOfWholeForTrend = 0.01;

struct FlameFrame {
  const v1::Stacks::Frame* frame = nullptr;
  std::vector<const v1::Stacks::Stack*> stacks;
  double base = 0;
  double candidate = 0;
  double width = 0;

  void Add(const v1::Stacks::Stack& stack) {
    stacks.push_back(&stack);
    base += stack.base();
    candidate += stack.candidate();
    width += std::max(stack.base(), stack.candidate());
  }
};

class FlameLayout {
 public:
  FlameLayout(const v1::Stacks& stacks, const v1::Explanation& explanation)
      : stacks_(stacks), measure_(MeasureNamed(explanation.measure())) {
    for (const v1::Stacks::Stack& stack : stacks.stacks()) whole_.Add(stack);
    if (whole_.width > 0) Place(whole_, 0, 0);
  }

  const nlohmann::json& frames() const { return frames_; }
  int height() const { return kTopOfFrames + kFrameHeight * (deepest_ + 1) + 4; }

 private:
  std::string Cost(double value) const { return Amount(value, measure_); }

  void Describe(const FlameFrame& own, int depth, double x, double width) {
    const std::string name = own.frame == nullptr ? "all" : own.frame->name();
    const std::string file = own.frame == nullptr ? "" : own.frame->file();
    const double growth = own.candidate - own.base;
    const bool has_trend =
        std::abs(growth) > std::max(kShareOfTrend * std::min(own.base, own.candidate),
                                    kShareOfWholeForTrend * whole_.width);
    const std::string change = (growth < 0 ? "-" : "+") + Cost(std::abs(growth));
    const char* trend = growth > 0 ? "grew" : "shrank";
    frames_.push_back(
        {{"x", fmt::format("{:.3f}", x)},
         {"y", kTopOfFrames + kFrameHeight * depth},
         {"width", fmt::format("{:.3f}", width)},
         {"is_wide", width >= kNarrowestFocus},
         {"name", name},
         {"trend", has_trend ? trend : ""},
         {"label",
          has_trend ? fmt::format("{} {} {}", growth > 0 ? "▲" : "▼", name, change) : name},
         {"description", fmt::format("{}{}: {} to {} ({})", name, file.empty() ? "" : " in " + file,
                                     Cost(own.base), Cost(own.candidate), change)}});
    deepest_ = std::max(deepest_, depth);
  }

  void Place(const FlameFrame& own, int depth, double x) {
    const double width = 100 * own.width / whole_.width;
    if (width < kNarrowestFrame || frames_.size() == kMostFlameFrames) return;
    Describe(own, depth, x, width);
    std::map<uint32_t, FlameFrame> by_index;
    for (const v1::Stacks::Stack* stack : own.stacks) {
      if (depth < stack->frames_size()) by_index[stack->frames(depth)].Add(*stack);
    }
    // The largest growth is on the left.
    std::multimap<double, const FlameFrame*> called;
    for (auto& [index, callee] : by_index) {
      callee.frame = &stacks_.frames(static_cast<int>(index));
      called.emplace(callee.base - callee.candidate, &callee);
    }
    for (const auto& [unused, callee] : called) {
      Place(*callee, depth + 1, x);
      x += 100 * callee->width / whole_.width;
    }
  }

  const v1::Stacks& stacks_;
  Measure measure_;
  FlameFrame whole_;
  nlohmann::json frames_ = nlohmann::json::array();
  int deepest_ = 0;
};

}  // namespace

nlohmann::json FlameValues(const v1::Stacks& stacks, const v1::Explanation& explanation, int id) {
  const FlameLayout layout(stacks, explanation);
  return {{"id", id},
          {"title", fmt::format("Flame graph of the {} of {}", explanation.measure(),
                                explanation.case_name())},
          {"height", layout.height()},
          {"frames", layout.frames()}};
}

std::string FlameGraph(const v1::Stacks& stacks, const v1::Explanation& explanation) {
  return FillFlameFile(FlameValues(stacks, explanation, 0));
}

}  // namespace bench
