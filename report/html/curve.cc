#include "report/html/curve.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>

#include "base/text.h"
#include "report/html/page.h"

namespace bench {
namespace {

using nlohmann::json;

constexpr double kCurveHeight = 170;      // As in curve.html.
constexpr double kWidthOfLetter = 0.031;  // As a share of the plot, on a phone.
// More lie on top of each other, and make the page slow.
constexpr size_t kMostDots = 500;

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

// From its left end to its right end.
std::pair<double, double> ExtentOf(double x, const std::string& text) {
  const double width = kWidthOfLetter * static_cast<double>(Length(text) + 1);
  const std::string anchor = AnchorAt(x);
  const double left = anchor == "start" ? x : x - (anchor == "end" ? width : width / 2);
  return {left, left + width};
}

json Placed(double x, const std::string& text, bool has_room) {
  return {{"label", text}, {"x", Across(x)}, {"anchor", AnchorAt(x)}, {"has_room", has_room}};
}

// A row of texts, which is filled from the right so that the newest come first.
class RowOfTexts {
 public:
  bool TakeRoom(double x, const std::string& text) {
    const auto [left, right] = ExtentOf(x, text);
    if (right > free_until_) return false;
    free_until_ = left;
    return true;
  }

 private:
  double free_until_ = INFINITY;
};

// Each has its text only if there is room for it.
json Spaced(const std::vector<Curve::Label>& labels, bool keeps_all) {
  json all = json::array();
  RowOfTexts row;
  for (auto label = labels.rbegin(); label != labels.rend(); ++label) {
    const bool has_room = row.TakeRoom(label->x, label->text);
    if (has_room || keeps_all) all.push_back(Placed(label->x, label->text, has_room));
  }
  return all;
}

// Those that stand too close for a text each share one, and a list under the plot names them all.
json FlagValues(const std::vector<Curve::Flag>& flags) {
  json all = json::array();
  RowOfTexts row;
  int sharing = 0;
  size_t holder = 0;
  const std::string widest = "▲ +100% expected";
  for (auto flag = flags.rbegin(); flag != flags.rend(); ++flag) {
    const bool has_room = row.TakeRoom(flag->x, widest);
    all.emplace_back(Placed(flag->x, flag->label, has_room))
        .update({{"text", flag->label},
                 {"verdict", flag->style},
                 {"at", flag->commit},
                 {"job", flag->job}});
    if (has_room) {
      holder = all.size() - 1;
      sharing = 1;
    } else {
      all[holder]["text"] = Count(++sharing, "step");
    }
  }
  return all;
}

// Of each run of dots, those that show most: the lowest, the highest, and any after a gap.
std::vector<const Curve::Dot*> Thinned(const std::vector<Curve::Dot>& dots) {
  const size_t run = dots.size() <= kMostDots ? 1 : 1 + 2 * dots.size() / kMostDots;
  std::vector<const Curve::Dot*> kept;
  for (size_t start = 0; start < dots.size(); start += run) {
    const std::span some(&dots[start], std::min(run, dots.size() - start));
    const auto [lowest, highest] = std::ranges::minmax_element(some, {}, &Curve::Dot::value);
    for (const Curve::Dot& dot : some) {
      if (&dot == &*lowest || &dot == &*highest || dot.follows_gap || &dot == &dots.front() ||
          &dot == &dots.back())
        kept.push_back(&dot);
    }
  }
  return kept;
}

}  // namespace

json CurveValues(const Curve& curve) {
  const auto range = RangeOf(curve);
  const double bottom = range.first;
  const double span = range.second - bottom;
  const auto y = [&](double value) {
    return std::lround(kCurveHeight * std::clamp(1 - (value - bottom) / span, 0.0, 1.0));
  };
  json values = {{"name", curve.title},
                 {"total", curve.summary},
                 {"segments", json::array()},
                 {"flags", FlagValues(curve.flags)},
                 {"has_flags", !curve.flags.empty()},
                 {"releases", Spaced(curve.releases, /*keeps_all=*/true)},
                 {"failures", Spaced(curve.failures, /*keeps_all=*/true)},
                 {"axis", Spaced(curve.axis, /*keeps_all=*/false)}};
  for (const double level : {0.0, 0.5, 1.0}) {
    const double value = bottom + level * span;
    values["ticks"].push_back({{"y", y(value)}, {"label", curve.name_of_value(value)}});
  }
  for (const Curve::Dot* before = nullptr; const Curve::Dot* drawn : Thinned(curve.dots)) {
    const Curve::Dot& dot = *drawn;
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
