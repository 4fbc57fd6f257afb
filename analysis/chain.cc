#include "analysis/chain.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/probe.h"

namespace bench {
namespace {

using v1::history::NetChanges;

// Wide, since a table of them has a hundred or more.
constexpr double kErrorsInInterval = 3;
// Of a case that stopped as soon as it was cleared. The simulations show 0.17.
constexpr double kBiasInErrors = 0.25;

// Of ratios. `is_whole` says that the bounds hold for the whole span.
v1::Verdict VerdictOnTotal(double ratio, double low, double high, bool is_whole, double margin) {
  const double most = 1 + std::min(kUsualThreshold, margin);
  if (low > 1 && ratio > most) return v1::WORSE;
  if (high < 1 && ratio < 1 / most) return v1::BETTER;
  if (!is_whole || ratio > most || high >= 1 + margin) return v1::INCONCLUSIVE;
  return low > 1 / most && high < most ? v1::SAME : v1::CLEARED;
}

// Whether its confirmed changes leave a cost beyond the threshold, or the case broken.
bool HasOtherRegression(const NetChanges& net, const NetChanges::Row& row) {
  std::map<std::string, double> log_ratios;
  for (const v1::history::Change& change : net.other_changes()) {
    if (change.case_name() != row.case_name()) continue;
    if (change.measure() != kFailure) {
      if (change.ratio() > 0) log_ratios[change.measure()] += std::log(change.ratio());
    } else if (change.verdict() == v1::WORSE && row.is_failing()) {
      return true;
    }
  }
  return std::ranges::any_of(
      log_ratios, [](const auto& entry) { return entry.second > std::log1p(kUsualThreshold); });
}

double BiasInErrors(const Link& link) { return link.verdict == v1::CLEARED ? kBiasInErrors : 0; }

bool ShowsChange(const Link& link) {
  return link.verdict == v1::WORSE || link.verdict == v1::BETTER;
}

Link Reversed(const Link& link) {
  const v1::Verdict opposite = link.verdict == v1::WORSE ? v1::BETTER : v1::WORSE;
  return {link.to,
          link.from,
          -link.log_ratio,
          link.error,
          ShowsChange(link) ? opposite : link.verdict,
          link.job,
          link.is_unsure};
}

}  // namespace

double ErrorForBound(const Link& link, double high) {
  return (std::log(high) - link.log_ratio) / (kErrorsInInterval + BiasInErrors(link));
}

double Chain::Level::low() const {
  return log_ratio - kErrorsInInterval * std::sqrt(variance) - bias;
}
double Chain::Level::high() const {
  return log_ratio + kErrorsInInterval * std::sqrt(variance) + bias;
}

Chain::Chain(std::vector<Link> links, int first, int last) {
  std::multimap<int, Link> onward;
  std::set<int> places = {first, last};
  for (Link& link : links) {
    if (link.from > link.to) link = Reversed(link);
    if (link.from < first || link.to > last) continue;
    links_.push_back(link);
    if (link.from == link.to) continue;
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
        Level further{level.log_ratio + link.log_ratio, level.variance + link.error * link.error,
                      link.job, start, level.is_unsure || link.is_unsure};
        further.bias = level.bias + BiasInErrors(link) * link.error;
        if (!levels_.contains(link.to)) reached.insert({further.variance, {link.to, further}});
      }
    }
  }
  for (const Link& link : links_) {
    if (link.from == link.to) Shift(link, first);
  }
}

void Chain::Shift(const Link& of_dependencies, int first) {
  for (auto& [place, level] : levels_) {
    if (place < of_dependencies.to || (place == first && levels_.size() > 1)) continue;
    level.log_ratio += of_dependencies.log_ratio;
    level.variance += of_dependencies.error * of_dependencies.error;
    level.is_unsure |= of_dependencies.is_unsure;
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
      return shorter.from != shorter.to && shorter.verdict == link.verdict &&
             shorter.from >= link.from && shorter.to <= link.to;
    };
    if (std::ranges::none_of(causes, lies_within)) causes.push_back(link);
  }
  std::ranges::sort(causes, {}, &Link::to);
  return causes;
}

v1::Verdict Chain::Judge() const {
  const Level& level = total();
  return VerdictOnTotal(std::exp(level.log_ratio), std::exp(level.low()), std::exp(level.high()),
                        !level.is_unsure && Gaps().empty(), kUsualMargin);
}

void SetMargin(double margin, NetChanges& net) {
  for (NetChanges::Row& row : *net.mutable_cases()) {
    for (NetChanges::Total* total : {row.has_time() ? row.mutable_time() : nullptr,
                                     row.has_memory() ? row.mutable_memory() : nullptr}) {
      if (total == nullptr) continue;
      const auto judge = [&](bool is_whole, double with) {
        return VerdictOnTotal(total->ratio(), total->low(), total->high(), is_whole, with);
      };
      // A verdict that is less than its bounds allow comes from an unsure link.
      const bool is_sure = judge(true, kUsualMargin) == total->verdict();
      total->set_verdict(judge(is_sure && row.unmeasured_commits() == 0, margin));
    }
  }
}

Outcome OutcomeOf(const NetChanges& net, const NetChanges::Row& row) {
  if (row.is_removed()) return Outcome::kClear;
  if (row.time().verdict() == v1::WORSE || row.memory().verdict() == v1::WORSE ||
      HasOtherRegression(net, row))
    return Outcome::kRegressed;
  // A row without totals and without a gap is of commits that change nothing which is built.
  const bool is_cleared = !row.is_failing() && row.unmeasured_commits() == 0 &&
                          (!row.has_time() || IsCleared(row.time().verdict())) &&
                          (!row.has_memory() || IsCleared(row.memory().verdict()));
  return is_cleared ? Outcome::kClear : Outcome::kIncomplete;
}

CaseCounts CountCases(const NetChanges& net) {
  CaseCounts counts;
  for (const NetChanges::Row& row : net.cases()) {
    const Outcome outcome = OutcomeOf(net, row);
    counts.regressed += outcome == Outcome::kRegressed ? 1 : 0;
    counts.open += outcome == Outcome::kIncomplete ? 1 : 0;
    counts.cleared += outcome == Outcome::kClear ? 1 : 0;
  }
  return counts;
}

Outcome OutcomeOf(const NetChanges& net, const Tolerance& tolerance) {
  const CaseCounts counts = CountCases(net);
  if (counts.regressed > tolerance.regressions) return Outcome::kRegressed;
  // Such a gap may hide cases that have no row, so no tolerance covers it.
  const auto is_of_all = [](const NetChanges::Gap& gap) { return gap.cases().empty(); };
  const bool is_known = counts.open <= tolerance.open_cases && net.damage().empty() &&
                        !net.has_broken_by_job() && std::ranges::none_of(net.gaps(), is_of_all);
  return is_known ? Outcome::kClear : Outcome::kIncomplete;
}

}  // namespace bench
