// How far a measure has moved along a branch, from paired ratios alone (docs/history.md).
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "proto/report.pb.h"

namespace bench {

// For a total, whose links may have had thresholds of their own.
inline constexpr double kUsualThreshold = 0.05;

// One comparison of two commits, by their places on the branch.
struct Link {
  int from = 0;
  int to = 0;
  double log_ratio = 0;
  double error = 0;  // Its standard error.
  v1::Verdict verdict = v1::INCONCLUSIVE;
  int64_t job = 0;
};

// Where each commit stands against the first. It is reached by the links that give the least error,
// in either direction. One that no link reaches is taken to stand where the commit before it does,
// and what lies between them is a gap.
class Chain {
 public:
  struct Level {
    double log_ratio = 0;
    double variance = 0;
    int64_t job = 0;  // Of the link that reached it.
    int start = 0;    // The first place from which it is reached without a gap.

    double low() const;
    double high() const;
  };
  using Span = std::pair<int, int>;

  // Links that reach beyond `first` or `last` don't count.
  Chain(std::vector<Link> links, int first, int last);

  // By place. Both ends are there.
  const std::map<int, Level>& levels() const { return levels_; }
  const Level& total() const { return levels_.rbegin()->second; }
  // Those that the total leaves out, in order.
  std::vector<Span> Gaps() const;
  // The shortest links that have a `worse` or a `better`, in order.
  std::vector<Link> Causes() const;
  // Of the total, for a measure of which less is better. With a gap, it is never `same`.
  v1::Verdict Judge(double threshold) const;

 private:
  std::vector<Link> links_;
  std::map<int, Level> levels_;
};

}  // namespace bench
