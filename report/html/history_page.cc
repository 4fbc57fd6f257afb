#include "report/html/history_page.h"

#include <absl/time/time.h>
#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "analysis/probe.h"
#include "base/text.h"
#include "report/archive_report.h"
#include "report/html/curve.h"
#include "report/html/page.h"
#include "report/phrases.h"

namespace bench {
namespace {

using nlohmann::json;
using v1::archive::Point;
using Line = v1::archive::History::Line;
using Points = std::vector<const Point*>;

int64_t DateOf(const Point& point) {
  return point.has_committed_at() ? point.committed_at() : point.measured_at();
}

// A release has no date but that of its job.
std::string LabelOnAxis(const Point& point) {
  if (IsRelease(point)) return point.ref().substr(point.ref().find(':') + 1);
  return Minute(DateOf(point)).substr(0, Minute(0).find(' '));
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

// A mismatch is the status of both sides, and the candidate's doing.
bool HasFailed(const Point& point) {
  return IsFailure(point.status()) && (point.has_base_commit() || point.status() != "mismatch");
}

// The results of one case whose ratios can be chained.
class TrackView {
 public:
  // The lines are those of `plotted`.
  TrackView(const HistoryFacts& facts, const v1::archive::History& plotted,
            std::vector<const Line*> lines)
      : facts_(facts),
        plotted_(plotted),
        lines_(std::move(lines)),
        project_(lines_[0]->series().project()) {
    for (const Line* line : lines_) {
      for (const Point& point : line->points()) {
        jobs_.insert(point.job());
        if (!point.has_base_commit()) bases_[point.job()] = &point;
        if (!point.has_place()) continue;
        const Point*& kept = by_place_[point.place()];
        if (kept == nullptr || point.job() > kept->job()) kept = &point;
      }
    }
    measures_.assign(ListedMeasures().begin(), ListedMeasures().end());
    for (const v1::history::Change& change : facts.changes.changes()) {
      if (!jobs_.contains(change.job())) continue;
      changes_.push_back(&change);
      if (change.measure() != kFailure &&
          std::ranges::count(measures_, change.measure(), &Measure::name) == 0)
        measures_.push_back(MeasureNamed(change.measure()));
    }
  }

  json Values() const {
    json values = {{"track", project_ + ", " + DescribeTrack(lines_[0]->series())},
                   {"failing", FailingNow()},
                   {"curves", json::array()}};
    for (const Measure& measure : measures_) {
      if (const auto curve = facts_.shows_raw_values ? std::nullopt : ChainedCurve(measure))
        values["curves"].push_back(CurveValues(*curve));
    }
    const bool is_raw = values["curves"].empty();
    values["is_raw"] = is_raw;
    for (const Line* line : lines_) {
      const auto listed = std::ranges::find(facts_.history.lines(), line->series().id(),
                                            [](const Line& other) { return other.series().id(); });
      const auto& rows =
          (listed == facts_.history.lines().end() ? Line::default_instance() : *listed).points();
      const bool is_cut = !facts_.plotted && plotted_.has_next_offset();
      json of_line = {{"series", DescribeLine(plotted_, *line)},
                      {"alone", is_cut ? fmt::format("{}&series={}",
                                                     HistoryAddress(plotted_.case_name(), project_),
                                                     line->series().id())
                                       : ""},
                      {"count", rows.empty() ? "" : Count(rows.size(), "result")},
                      {"is_short", rows.size() <= 10},
                      {"curves", json::array()}};
      for (const Measure& measure : measures_) {
        if (const auto curve = is_raw ? RawCurve(*line, measure) : std::nullopt)
          of_line["curves"].push_back(CurveValues(*curve));
      }
      for (auto point = rows.rbegin(); point != rows.rend(); ++point)
        of_line["points"].push_back(Row(*point));
      values["lines"].push_back(std::move(of_line));
    }
    return values;
  }

 private:
  // The candidate against the base of its job, with the places left to fill in.
  std::optional<Link> LinkOf(const Point& point, const Measure& measure) const {
    const bool is_time = measure.kind == Measure::Kind::kTiming;
    if (measure.metric.empty()) {
      if (!(is_time ? point.has_time_ratio() : point.has_memory_ratio())) return std::nullopt;
      return Link{.log_ratio = std::log(is_time ? point.time_ratio() : point.memory_ratio()),
                  .error = is_time ? point.time_error() : point.memory_error(),
                  .verdict = VerdictNamed(is_time ? point.time_verdict() : point.memory_verdict())};
    }
    if (!point.has_time_ratio() || !bases_.contains(point.job())) return std::nullopt;
    const auto before = ValueOf(*bases_.at(point.job()), measure);
    const auto after = ValueOf(point, measure);
    if (!before || !after) return std::nullopt;
    // So that a count of none has a ratio too.
    Link link{.log_ratio = std::log(std::max(*after, 0.5) / std::max(*before, 0.5)),
              .verdict = before == after ? v1::SAME : v1::INCONCLUSIVE};
    // The archive has no verdict on a cost, but the change point does.
    for (const v1::history::Change* change : changes_) {
      if (change->measure() == measure.name && CommitOf(*change) == point.commit() &&
          before != after)
        link.verdict = change->verdict();
    }
    return link;
  }

  static const std::string& CommitOf(const v1::history::Change& change) {
    return change.has_first_bad() ? change.first_bad() : change.to_commit();
  }

  std::vector<Link> LinksOf(const Measure& measure) const {
    std::vector<Link> links;
    std::set<std::string> harnesses;
    for (const Line* line : lines_) {
      for (const Point& point : line->points()) {
        std::optional<Link> link = LinkOf(point, measure);
        if (!link || !point.has_place() || !point.has_base_place() ||
            (point.place() == point.base_place() && !point.is_of_dependencies()))
          continue;
        link->from = point.base_place();
        link->to = point.place();
        link->job = point.job();
        links.push_back(*link);
        harnesses.insert(point.harness());
      }
    }
    std::vector<v1::archive::Skip> skips(plotted_.skips().begin(), plotted_.skips().end());
    std::erase_if(skips, [&](const auto& skip) { return skip.project() != project_; });
    std::ranges::copy(LinksOfSkips(skips, harnesses), std::back_inserter(links));
    return links;
  }

  // What both views mark at a result.
  void Annotate(const Point& point, const Measure& measure, double x, Curve& curve) const {
    for (const v1::history::Change* change : changes_) {
      if (change->measure() != measure.name || CommitOf(*change) != point.commit()) continue;
      const std::string verdict = Word(change->verdict());
      curve.flags.push_back({x,
                             Mark(verdict) + " " + Change(change->ratio()) +
                                 (change->has_expected() ? " expected" : ""),
                             change->has_expected() ? "faint" : verdict, NameOfVersion(point),
                             change->job()});
    }
    if (HasFailed(point))
      curve.failures.push_back({x, NameOfVersion(point) + ": " + point.status()});
    curve.axis.push_back({x, LabelOnAxis(point)});
  }

  std::optional<Curve> ChainedCurve(const Measure& measure) const {
    const std::vector<Link> links = LinksOf(measure);
    if (by_place_.size() < 2 || links.empty()) return std::nullopt;
    const int first = by_place_.begin()->first;
    const int last = by_place_.rbegin()->first;
    const Chain chain(links, first, last);
    const auto x = [&](int place) { return static_cast<double>(place - first) / (last - first); };
    Curve curve{.title = measure.words.title,
                .summary = Total(chain),
                .name_of_value = [](double log_ratio) { return Change(std::exp(log_ratio)); },
                .least_margin = 0.05};
    for (int start = first; const auto& [place, level] : chain.levels()) {
      const auto found = by_place_.find(place);
      if (found == by_place_.end() || (HasFailed(*found->second) && level.job == 0)) continue;
      const Point& point = *found->second;
      curve.dots.push_back({x(place), level.log_ratio, level.job == 0 ? point.job() : level.job,
                            fmt::format("{} {}: {}", NameOfVersion(point), point.subject(),
                                        Change(std::exp(level.log_ratio))),
                            std::exchange(start, level.start) != level.start,
                            std::pair(level.low(), level.high())});
    }
    for (const auto& [place, point] : by_place_) Annotate(*point, measure, x(place), curve);
    for (const auto& release : plotted_.releases()) {
      if (release.project() == project_ && release.place() >= first && release.place() <= last)
        curve.releases.push_back({x(release.place()), release.tag()});
    }
    return curve.dots.empty() ? std::nullopt : std::optional(curve);
  }

  std::string Total(const Chain& chain) const {
    const Chain::Level& total = chain.total();
    int unmeasured = 0;
    for (const auto& [from, to] : chain.Gaps()) unmeasured += to - from;
    return fmt::format(
        "{} ({}) from {} to {}{}.", Change(std::exp(total.log_ratio)),
        IntervalOfChange(std::exp(total.low()), std::exp(total.high())),
        NameOfVersion(*by_place_.begin()->second), NameOfVersion(*by_place_.rbegin()->second),
        unmeasured == 0
            ? ""
            : fmt::format(", without {} that no comparison covers", Count(unmeasured, "commit")));
  }

  std::optional<Curve> RawCurve(const Line& line, const Measure& measure) const {
    // A commit is measured as a candidate, and again as the base of the next. It gets one dot.
    Points points;
    std::map<std::string, size_t> places;
    for (const Point& point : line.points()) {
      if (point.is_off_branch() || (!ValueOf(point, measure) && !HasFailed(point))) continue;
      const auto [place, is_new] = places.try_emplace(point.commit(), points.size());
      if (is_new || point.commit().empty()) {
        points.push_back(&point);
      } else if (point.has_base_commit() && !points[place->second]->has_base_commit()) {
        points[place->second] = &point;
      }
    }
    Curve curve{.title = measure.words.title,
                .name_of_value = [&measure](double value) { return Amount(value, measure); }};
    for (size_t i = 0; i < points.size() && points.size() > 1; ++i) {
      const Point& point = *points[i];
      const double x = static_cast<double>(i) / static_cast<double>(points.size() - 1);
      Annotate(point, measure, x, curve);
      const std::optional<double> value = ValueOf(point, measure);
      if (!value || HasFailed(point)) continue;
      const bool is_new_harness = i > 0 && point.has_harness() && points[i - 1]->has_harness() &&
                                  point.harness() != points[i - 1]->harness();
      curve.dots.push_back({x, *value, point.job(),
                            fmt::format("{} {}: {}{}", NameOfVersion(point), point.subject(),
                                        Amount(*value, measure),
                                        is_new_harness ? std::string(". ") + kHarnessChanged : ""),
                            is_new_harness || (i > 0 && HasFailed(*points[i - 1]))});
    }
    if (curve.dots.empty()) return std::nullopt;
    curve.least_margin =
        0.05 * std::abs(std::ranges::min(curve.dots, {}, &Curve::Dot::value).value);
    return curve;
  }

  std::string FailingNow() const {
    const Point* since = nullptr;
    for (auto at = by_place_.rbegin(); at != by_place_.rend() && HasFailed(*at->second); ++at)
      since = at->second;
    return since == nullptr || (facts_.offset > 0 && !facts_.plotted)
               ? ""
               : "Failing now, since " + NameOfVersion(*since);
  }

  json Row(const Point& point) const {
    const auto repository = facts_.repositories.find(project_);
    const auto commit = [&](const std::string& id) {
      return CommitValues(repository == facts_.repositories.end() ? "" : repository->second, id);
    };
    json verdicts = json::array();
    for (const Measure& measure : measures_) {
      const std::optional<Link> link = LinkOf(point, measure);
      if (!link || (IsCost(measure) && link->log_ratio == 0)) continue;
      const std::string verdict = Word(link->verdict);
      verdicts.push_back({{"verdict", verdict},
                          {"text", (IsCost(measure) ? measure.metric : measure.name) + " " +
                                       MarkedChange(std::exp(link->log_ratio), verdict)}});
    }
    const auto base = bases_.find(point.job());
    const bool is_release = NameOfVersion(point) == point.ref();
    std::string base_name = point.base_commit();
    if (base != bases_.end() && NameOfVersion(*base->second) == base->second->ref())
      base_name = base->second->ref();
    return {{"commit", commit(is_release ? point.ref() : point.commit())},
            {"subject", point.subject()},
            {"note", point.note()},
            {"remark", point.harness_changed() ? kHarnessChanged : ""},
            {"is_off_branch", point.is_off_branch()},
            {"date", Minute(DateOf(point))},
            {"job", point.job()},
            {"has_failed", HasFailed(point)},
            {"time", point.has_time_ms() ? Amount(point.time_ms(), TimeMeasure()) : point.status()},
            {"memory", point.has_peak_bytes() ? Bytes(point.peak_bytes()) : ""},
            {"verdicts", verdicts},
            {"base", verdicts.empty() ? json() : commit(base_name)}};
  }

  const HistoryFacts& facts_;
  const v1::archive::History& plotted_;
  std::vector<const Line*> lines_;
  std::string project_;
  std::set<int64_t> jobs_;
  std::map<int64_t, const Point*> bases_;  // By job.
  std::map<int, const Point*> by_place_;   // The latest result of each commit of the branch.
  std::vector<const v1::history::Change*> changes_;
  std::vector<Measure> measures_;
};

}  // namespace

std::string HistoryPage(const HistoryFacts& facts) {
  const v1::archive::History& history = facts.history;
  std::vector<std::vector<const Line*>> tracks;
  std::map<std::pair<std::string, std::string>, size_t> places;
  const v1::archive::History& plotted = facts.plotted ? *facts.plotted : history;
  std::set<std::string> projects;
  int points = 0;
  for (const Line& line : plotted.lines()) {
    projects.insert(line.series().project());
    points += line.points_size();
    const auto [place, is_new] =
        places.try_emplace({line.series().project(), DescribeTrack(line.series())}, tracks.size());
    (is_new ? tracks.emplace_back() : tracks[place->second]).push_back(&line);
  }
  json values = ChangeValues(facts.changes, facts.repositories);
  values.update(BisectionValues(facts.bisections));
  for (std::vector<const Line*>& lines : tracks)
    values["tracks"].push_back(TrackView(facts, plotted, std::move(lines)).Values());
  const std::string here = facts.address + (facts.shows_raw_values ? "&view=raw" : "");
  values.update(
      {{"case", history.case_name()},
       {"project", projects.size() == 1 ? *projects.begin() : ""},
       {"plotted", plotted.has_next_offset() ? Count(points, "result") : ""},
       {"has_excluded", !history.excluded_jobs().empty()},
       {"excluded", history.excluded_jobs()},
       {"of_untrusted", "benchctl history --untrusted -- " + ShellWord(history.case_name())},
       {"has_results", !history.lines().empty()},
       {"address", facts.address},
       {"shows_raw_values", facts.shows_raw_values},
       {"newest", facts.offset > 0 ? here : ""}});
  if (history.has_next_offset())
    values["older"] = fmt::format("{}&offset={}", here, history.next_offset());
  return FillPage("history.html", history.case_name(), values);
}

}  // namespace bench
