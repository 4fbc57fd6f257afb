// A plot of one measure over commits.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace bench {

// Each `x` is from 0 to 1.
struct Curve {
  struct Dot {
    double x;
    double value;
    int64_t job;  // 0 for none.
    std::string description;
    bool follows_gap = false;
    std::optional<std::pair<double, double>> interval;
  };
  struct Flag {
    double x;
    std::string label;
    std::string style;  // A verdict, or "faint".
    std::string commit;
    int64_t job;
  };
  struct Label {
    double x;
    std::string text;
  };

  std::string title;
  std::string summary;
  std::function<std::string(double)> name_of_value;
  double least_margin = 0;  // So that a wobble does not look like a cliff.
  std::vector<Dot> dots;    // At least one, from left to right.
  std::vector<Flag> flags;
  std::vector<Label> releases;
  std::vector<Label> failures;
  std::vector<Label> axis;
};

// For curve.html. A value that is far from all others stands at the edge, and is drawn hollow.
nlohmann::json CurveValues(const Curve& curve);

}  // namespace bench
