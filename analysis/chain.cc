#include "analysis/chain.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace bench {
namespace {

// Wide, since a table of them has a hundred or more.
constexpr double kErrorsInInterval = 3;

bool ShowsChange(const Link& link) {
  return link.verdict == v1::WORSE || link.verdict == v1::BETTER;
}

Link Reversed(const Link& link) {
  const v1::Verdict opposite = link.verdict == v1::WORSE ? v1::BETTER : v1::WORSE;
  return {
      link.to, link.from, -link.log_ratio, link.error, ShowsChange(link) ? opposite : link.verdict,
      link.job};
}

}  // namespace

double Chain::Level::low() const { return log_ratio - kErrorsInInterval * std::sqrt(variance); }
double Chain::Level::high() const { return log_ratio + kErrorsInInterval * std::sqrt(variance); }

Chain::Chain(std::vector<Link> links, int first, int last) {
  std::multimap<int, Link> onward;
  std::set<int> places = {first, last};
  for (Link& link : links) {
    if (link.from > link.to) link = Reversed(link);
    if (link.from == link.to || link.from < first || link.to > last) continue;
    links_.push_back(link);
    onward.insert({{link.from, link}, {link.to, Reversed(link)}});
    places.insert({link.from, link.to});
  }
  // Dijkstra's search by variance, from each place that the earlier ones did not reach.
  for (const int start : places) {
    if (levels_.contains(start)) continue;
    Level seed = start == first ? Level() : std::prev(levels_.lower_bound(start))->second;
    seed.start = start;
    seed.job = 0;
    std::multimap<double, std::pair<int, Level>> reached = {{seed.variance, {start, seed}}};
    while (!reached.empty()) {
      const auto [place, level] = reached.extract(reached.begin()).mapped();
      if (!levels_.emplace(place, level).second) continue;
      for (auto [next, end] = onward.equal_range(place); next != end; ++next) {
        const Link& link = next->second;
        const Level further{level.log_ratio + link.log_ratio,
                            level.variance + link.error * link.error, link.job, start};
        if (!levels_.contains(link.to)) reached.insert({further.variance, {link.to, further}});
      }
    }
  }
}

std::vector<Chain::Span> Chain::Gaps() const {
  std::vector<Span> gaps;
  for (auto start = levels_.find(total().start); start != levels_.begin();) {
    const auto before = std::prev(start);
    const bool adjoins = !gaps.empty() && gaps.front().first == start->first;
    if (!adjoins) gaps.insert(gaps.begin(), {0, start->first});
    gaps.front().first = before->first;
    start = levels_.find(before->second.start);
  }
  return gaps;
}

std::vector<Link> Chain::Causes() const {
  std::vector<Link> changes;
  std::ranges::copy_if(links_, std::back_inserter(changes), ShowsChange);
  std::ranges::sort(changes, {},
                    [](const Link& link) { return std::pair(link.to - link.from, link.error); });
  std::vector<Link> causes;
  for (const Link& link : changes) {
    const auto lies_within = [&](const Link& shorter) {
      return shorter.verdict == link.verdict && shorter.from >= link.from && shorter.to <= link.to;
    };
    if (std::ranges::none_of(causes, lies_within)) causes.push_back(link);
  }
  std::ranges::sort(causes, {}, &Link::to);
  return causes;
}

v1::Verdict Chain::Judge(double threshold) const {
  const Level& level = total();
  const double least = std::log1p(threshold);
  if (level.low() > 0 && level.log_ratio > least) return v1::WORSE;
  if (level.high() < 0 && level.log_ratio < -least) return v1::BETTER;
  const bool is_within = level.low() > -least && level.high() < least;
  return is_within && Gaps().empty() ? v1::SAME : v1::INCONCLUSIVE;
}

}  // namespace bench
