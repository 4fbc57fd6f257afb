#include "report/html/curve.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "report/html/page.h"

namespace bench {
namespace {

using nlohmann::json;

constexpr double kCurveHeight = 170;  // As in curve.html.
constexpr double kLabelWidth = 0.35;  // As a share of the plot, on a phone.

// Of all values but those that stand alone, far from both of their neighbours. A step stays.
std::pair<double, double> RangeOf(const Curve& curve) {
  std::vector<double> smooth;
  const size_t count = curve.dots.size();
  for (size_t i = 0; i < count; ++i) {
    const size_t first = std::clamp<size_t>(i, 1, std::max<size_t>(count, 3) - 2) - 1;
    std::vector<double> near;
    for (size_t j = first; j < std::min(first + 3, count); ++j) near.push_back(curve.dots[j].value);
    std::ranges::sort(near);
    // The newest may be the start of a step.
    smooth.push_back(count < 5 || i + 1 == count ? curve.dots[i].value : near[1]);
  }
  auto [least, most] = std::ranges::minmax(smooth);
  const double reach = 2 * std::max(most - least, 2 * curve.least_margin);
  const double lowest = least - reach;
  const double highest = most + reach;
  for (const Curve::Dot& dot : curve.dots) {
    if (dot.value < lowest || dot.value > highest) continue;
    least = std::min(least, dot.value);
    most = std::max(most, dot.value);
  }
  const double margin = std::max({0.08 * (most - least), curve.least_margin, 1e-12});
  // Amounts must not seem to reach zero.
  return {least > 0 ? std::max(least - margin, least / 2) : least - margin, most + margin};
}

const char* AnchorAt(double x) {
  if (x < 0.15) return "start";
  return x > 0.85 ? "end" : "middle";
}

// Each has its text only if there is room for it. The newest come first in that.
template <typename Label>
json Spaced(const std::vector<Label>& labels, const std::function<json(const Label&)>& describe) {
  json all = json::array();
  std::vector<double> taken;
  for (auto label = labels.rbegin(); label != labels.rend(); ++label) {
    const bool has_room =
        std::ranges::none_of(taken, [&](double x) { return std::abs(x - label->x) < kLabelWidth; });
    if (has_room) taken.push_back(label->x);
    all.emplace_back(describe(*label))
        .update({{"x", Across(label->x)}, {"anchor", AnchorAt(label->x)}, {"has_room", has_room}});
  }
  return all;
}

}  // namespace

json CurveValues(const Curve& curve) {
  const auto range = RangeOf(curve);
  const double bottom = range.first;
  const double span = range.second - bottom;
  const auto y = [&](double value) {
    return std::lround(kCurveHeight * std::clamp(1 - (value - bottom) / span, 0.0, 1.0));
  };
  const auto text_of = [](const Curve::Label& label) { return json{{"label", label.text}}; };
  json values = {{"name", curve.title},
                 {"total", curve.summary},
                 {"segments", json::array()},
                 {"flags", Spaced<Curve::Flag>(curve.flags,
                                               [](const Curve::Flag& flag) {
                                                 return json{{"label", flag.label},
                                                             {"verdict", flag.style}};
                                               })},
                 {"releases", Spaced<Curve::Label>(curve.releases, text_of)},
                 {"failures", Spaced<Curve::Label>(curve.failures, text_of)},
                 {"dates", Spaced<Curve::Label>(curve.dates, text_of)}};
  for (const double level : {0.0, 0.5, 1.0}) {
    const double value = bottom + level * span;
    values["ticks"].push_back({{"y", y(value)}, {"label", curve.name_of_value(value)}});
  }
  for (const Curve::Dot* before = nullptr; const Curve::Dot& dot : curve.dots) {
    const auto [low, high] = dot.interval.value_or(std::pair(dot.value, dot.value));
    values["dots"].push_back({{"x", Across(dot.x)},
                              {"y", y(dot.value)},
                              {"low", y(low)},
                              {"high", y(high)},
                              {"is_beyond", dot.value < bottom || dot.value > range.second},
                              {"job", dot.job == 0 ? json() : json(dot.job)},
                              {"description", dot.description}});
    if (before != nullptr) {
      values["segments"].push_back({{"x1", Across(before->x)},
                                    {"y1", y(before->value)},
                                    {"x2", Across(dot.x)},
                                    {"y2", y(dot.value)},
                                    {"is_gap", dot.follows_gap}});
    }
    before = &dot;
  }
  return values;
}

}  // namespace bench
