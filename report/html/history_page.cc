#include "report/html/history_page.h"

#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "analysis/probe.h"
#include "base/http_client.h"
#include "base/text.h"
#include "report/archive_report.h"
#include "report/phrases.h"

namespace bench {
namespace {

using nlohmann::json;
using v1::archive::Point;
using Points = std::vector<const Point*>;
using Changes = v1::history::ChangeListing;

constexpr double kHeight = 170;       // As in history.html.
constexpr double kLabelWidth = 0.35;  // As a share of the plot, on a phone.

std::string NameOf(const Point& point) {
  const bool is_release = point.commit().empty() || point.commit().find(':') != std::string::npos;
  return is_release ? point.ref() : ShortCommit(point.commit());
}

int64_t DateOf(const Point& point) {
  return point.has_committed_at() ? point.committed_at() : point.measured_at();
}

std::optional<double> ValueOf(const Point& point, const Measure& measure) {
  if (measure.metric.empty() && measure.kind == Measure::Kind::kTiming)
    return point.has_time_ms() ? std::optional(point.time_ms()) : std::nullopt;
  if (measure.metric.empty())
    return point.has_peak_bytes() ? std::optional(point.peak_bytes()) : std::nullopt;
  for (const Point::Counter& counter : point.metrics()) {
    if (measure.metric == counter.name()) return counter.value();
  }
  return std::nullopt;
}

// A commit is measured as a candidate, and again as the base of the next. It gets one dot.
Points OneForEachCommit(const v1::archive::History::Line& line, const Measure& measure) {
  Points points;
  std::map<std::string, size_t> places;
  for (const Point& point : line.points()) {
    if (!ValueOf(point, measure)) continue;
    const auto [place, is_new] = places.try_emplace(point.commit(), points.size());
    if (is_new || point.commit().empty()) {
      points.push_back(&point);
    } else if (point.has_base_commit() && !points[place->second]->has_base_commit()) {
      points[place->second] = &point;
    }
  }
  return points;
}

json Plot(const Points& points, const Measure& measure, const Changes& changes) {
  const auto amount = [&](double value) { return Amount(value, measure); };
  std::vector<double> values;
  for (const Point* point : points) values.push_back(*ValueOf(*point, measure));
  // With room around it, so that a wobble of one percent does not look like a cliff.
  const auto [least, most] = std::ranges::minmax(values);
  const double margin = std::max({0.08 * (most - least), 0.05 * std::abs(most), 1e-12});
  const double bottom = least < 0 ? least - margin : std::max(least - margin, 0.0);
  const double span = most + margin - bottom;
  const auto y = [&](double value) { return std::lround(kHeight * (1 - (value - bottom) / span)); };
  const auto share = [&](size_t i) {
    return (static_cast<double>(i) + 0.5) / static_cast<double>(points.size());
  };

  json plot = {{"name", measure.words.title},
               {"first", NameOf(*points.front())},
               {"last", NameOf(*points.back())}};
  for (const double level : {0.0, 0.5, 1.0})
    plot["ticks"].push_back(
        {{"y", y(bottom + level * span)}, {"label", amount(bottom + level * span)}});
  std::set<std::string_view> commits;
  for (const Point* point : points) commits.insert(point->commit());
  const auto place = [&](const v1::history::Change& change) -> const std::string& {
    const bool is_narrowed = change.has_first_bad() && commits.contains(change.first_bad());
    return is_narrowed ? change.first_bad() : change.to_commit();
  };
  double last_label = -1;
  for (size_t i = 0; i < points.size(); ++i) {
    const Point& point = *points[i];
    plot["dots"].push_back({{"x", Across(share(i))},
                            {"y", y(values[i])},
                            {"job", point.job()},
                            {"description", fmt::format("{} {}: {}", NameOf(point), point.subject(),
                                                        amount(values[i]))}});
    if (i > 0 && point.has_harness() && points[i - 1]->has_harness() &&
        point.harness() != points[i - 1]->harness()) {
      plot["flags"].push_back({{"x", Across(share(i))},
                               {"has_room", false},
                               {"verdict", "faint"},
                               {"anchor", "middle"},
                               {"label", kHarnessChanged}});
    } else if (i > 0) {
      plot["segments"].push_back({{"x1", Across(share(i - 1))},
                                  {"y1", y(values[i - 1])},
                                  {"x2", Across(share(i))},
                                  {"y2", y(values[i])}});
    }
    for (const v1::history::Change& change : changes.changes()) {
      if (change.measure() != measure.name || place(change) != point.commit()) continue;
      const std::string verdict = Word(change.verdict());
      const bool has_room = share(i) - last_label > kLabelWidth;
      if (has_room) last_label = share(i);
      plot["flags"].push_back({{"x", Across(share(i))},
                               {"has_room", has_room},
                               {"verdict", change.has_expected() ? "faint" : verdict},
                               {"anchor", share(i) > 0.8 ? "end" : "middle"},
                               {"label", Mark(verdict) + " " + Change(change.ratio()) +
                                             (change.has_expected() ? " expected" : "")}});
    }
  }
  return plot;
}

std::string CommitAddress(const std::string& repository, const Point& point) {
  const bool is_on_web =
      repository.starts_with("https://") && repository.find('@') == std::string::npos;
  if (!is_on_web || NameOf(point) != ShortCommit(point.commit()) || point.commit().empty())
    return "";
  return std::string(absl::StripSuffix(repository, ".git")) + "/commit/" +
         EscapeForUrl(point.commit());
}

json Row(const Point& point, const std::string& repository) {
  return {{"commit", NameOf(point)},
          {"url", CommitAddress(repository, point)},
          {"subject", point.subject()},
          {"note", point.note()},
          {"remark", point.harness_changed() ? kHarnessChanged : ""},
          {"date", Minute(DateOf(point))},
          {"job", point.job()},
          {"time", point.has_time_ms() ? Amount(point.time_ms(), TimeMeasure()) : point.status()},
          {"memory", point.has_peak_bytes() ? Bytes(point.peak_bytes()) : "-"},
          {"verdict", point.time_verdict()},
          {"against", point.has_time_ratio()
                          ? fmt::format("{} {} {}", Mark(point.time_verdict()),
                                        Change(point.time_ratio()), point.time_verdict())
                          : ""}};
}

}  // namespace

std::string HistoryPage(const v1::archive::History& history, const Changes& changes,
                        const std::map<std::string, std::string>& repositories,
                        const std::string& address) {
  std::vector<Measure> measures(ListedMeasures().begin(), ListedMeasures().end());
  for (const v1::history::Change& change : changes.changes()) {
    if (change.measure() != kFailure &&
        std::ranges::count(measures, change.measure(), &Measure::name) == 0)
      measures.push_back(MeasureNamed(change.measure()));
  }
  json values = ChangeValues(changes);
  values["damage"] = history.damage();
  for (const auto& line : history.lines()) {
    json of_line = {{"series", DescribeLine(history, line)},
                    {"count", Count(line.points_size(), "result")},
                    {"is_short", line.points_size() <= 10},
                    {"plots", json::array()}};
    for (const Measure& measure : measures) {
      const Points points = OneForEachCommit(line, measure);
      if (points.size() > 1) of_line["plots"].push_back(Plot(points, measure, changes));
    }
    const auto repository = repositories.find(line.series().project());
    for (auto point = line.points().rbegin(); point != line.points().rend(); ++point)
      of_line["points"].push_back(
          Row(*point, repository == repositories.end() ? "" : repository->second));
    values["lines"].push_back(std::move(of_line));
  }
  values["case"] = history.case_name();
  values["has_lines"] = !history.lines().empty();
  if (history.has_next_offset())
    values["older"] = fmt::format("{}&offset={}", address, history.next_offset());
  return FillPage("history.html", history.case_name(), values);
}

}  // namespace bench
