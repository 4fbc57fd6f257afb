#include "analysis/change_points.h"

#include <cmath>

namespace bench {
namespace {

using history_record::Trend;

constexpr int kMostLinks = 60;
// In standard errors. It is lax, since a suspicion costs only a background job.
constexpr double kSuspicious = 2.5;
// Else a total that stays just at the threshold would be suspected with every commit.
constexpr double kThresholdsToSuspect = 1.2;
// One comparison errs about 1 time in 1,000, and a year's commits raise dozens of suspicions.
constexpr int kConfirmations = 2;

double SumFrom(const Trend& trend, int first) {
  double sum = 0;
  for (int i = first; i < trend.links_size(); ++i) sum += trend.links(i).probe().log_ratio();
  return sum;
}

// The start of the run of links, up to the last, that stands out most.
std::optional<int> Suspect(const Trend& trend, double threshold) {
  const int last = trend.links_size() - 1;
  if (const auto& newest = trend.links(last).probe(); Agrees(newest, newest.log_ratio()))
    return last;
  const double notable = kThresholdsToSuspect * std::log1p(threshold);
  std::optional<int> start;
  double sum = 0;
  double variance = 0;
  double best = kSuspicious;
  for (int i = last; i >= 0; --i) {
    sum += trend.links(i).probe().log_ratio();
    variance += std::pow(trend.links(i).probe().error(), 2);
    const double score = std::abs(sum) / std::sqrt(variance);
    if (std::abs(sum) < notable || score < best) continue;
    if (i == last) return last;
    best = score;
    start = i;
  }
  // A drift can be too slow ever to stand out from the noise that adds up with it.
  if (!start && trend.links_size() >= kMostLinks && std::abs(sum) >= notable) return 0;
  return start;
}

void JoinOldest(Trend& trend) {
  const Trend::Link oldest = trend.links(0);
  trend.mutable_links()->DeleteSubrange(0, 1);
  Trend::Link& next = *trend.mutable_links(0);
  next.set_from(oldest.from());
  next.mutable_probe()->set_log_ratio(oldest.probe().log_ratio() + next.probe().log_ratio());
  next.mutable_probe()->set_error(std::hypot(oldest.probe().error(), next.probe().error()));
}

}  // namespace

void AddLink(Trend& trend, const Trend::Link& link, double threshold) {
  const bool has_gap = !trend.links().empty() && trend.links().rbegin()->to() != link.from();
  // Where nothing has moved, there is nothing to add up.
  if (has_gap || (trend.links_size() == 1 && trend.links(0).probe().log_ratio() == 0))
    trend.clear_links();
  if (trend.links_size() == kMostLinks) JoinOldest(trend);
  *trend.add_links() = link;
  if (const std::optional<int> start = Suspect(trend, threshold)) trend.set_suspected_from(*start);
}

std::optional<history_record::Change> Confirm(Trend& trend,
                                              const std::optional<history_record::Probe>& direct) {
  const int first = trend.suspected_from();
  const int links = trend.links_size() - first;
  const bool agrees = direct && Agrees(*direct, SumFrom(trend, first));
  trend.set_confirmations(trend.confirmations() + 1);
  if (agrees && trend.confirmations() < kConfirmations) return std::nullopt;

  Trend::Link whole = trend.links(first);
  whole.set_to(trend.links().rbegin()->to());
  trend.clear_suspected_from();
  trend.clear_confirmations();
  if (direct && !agrees) {
    // One direct comparison says more than the sum of many.
    *whole.mutable_probe() = *direct;
    trend.mutable_links()->DeleteSubrange(first, links);
    *trend.add_links() = whole;
    return std::nullopt;
  }
  trend.clear_links();
  if (!direct) return std::nullopt;
  history_record::Change change;
  change.set_case_name(trend.case_name());
  change.set_measure(trend.measure());
  change.set_kind(links == 1 ? "step" : "drift");
  change.set_from_commit(whole.from());
  change.set_to_commit(whole.to());
  change.set_verdict(direct->verdict());
  if (trend.measure() != kFailure) change.set_ratio(std::exp(direct->log_ratio()));
  return change;
}

}  // namespace bench
