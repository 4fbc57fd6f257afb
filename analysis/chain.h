// How far a measure has moved along a branch, from paired ratios alone (docs/history.md).
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "analysis/outcome.h"
#include "proto/history.pb.h"

namespace bench {

// For a total, whose links may have had thresholds of their own.
inline constexpr double kUsualThreshold = 0.05;
inline constexpr double kUsualMargin = 2 * kUsualThreshold;

// One comparison of two commits, by their places on the branch. Or of one commit's old and new
// dependencies, which no comparison of two commits includes.
struct Link {
  int from = 0;
  int to = 0;
  double log_ratio = 0;
  double error = 0;  // Its standard error.
  v1::Verdict verdict = v1::INCONCLUSIVE;
  int64_t job = 0;
  bool is_unsure = false;  // Its job left it open, and gave no bounds that hold.
};

// The error with which a chain of that link alone has `high` as the upper bound of its ratio.
double ErrorForBound(const Link& link, double high);

// Where each commit stands against the first. It is reached by the links that give the least error,
// in either direction. One that no link reaches is taken to stand where the commit before it does,
// and what lies between them is a gap.
class Chain {
 public:
  struct Level {
    double log_ratio = 0;
    double variance = 0;
    int64_t job = 0;         // Of the link that reached it.
    int start = 0;           // The first place from which it is reached without a gap.
    bool is_unsure = false;  // As one of the links on the way is.
    double bias = 0;  // The most that early stopping has moved it. Unlike noise, that adds up.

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
  // Of the total, for a measure of which less is better. With a gap or an unsure link, it is never
  // `same` or `cleared`.
  v1::Verdict Judge() const;

 private:
  void Shift(const Link& of_dependencies, int first);

  std::vector<Link> links_;
  std::map<int, Level> levels_;
};

// Judges the totals again, for another margin than the usual one.
void SetMargin(double margin, v1::history::NetChanges& net);

// Whether the case is surely less than the margin worse over the whole span, is worse, or neither.
Outcome OutcomeOf(const v1::history::NetChanges& net, const v1::history::NetChanges::Row& row);
CaseCounts CountCases(const v1::history::NetChanges& net);
// The one answer of `changes --since` and of its page.
Outcome OutcomeOf(const v1::history::NetChanges& net, const Tolerance& tolerance = {});

}  // namespace bench
