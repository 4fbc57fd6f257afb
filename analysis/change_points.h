// Steps and drift along a branch, from paired ratios alone (docs/history.md). Those only raise a
// suspicion. Fresh comparisons of its two ends decide.
#pragma once

#include "analysis/probe.h"

namespace bench {

// A confirming comparison may take this many pairs.
inline constexpr int kPairsToConfirm = 100;

// Adds the next comparison. The trend must have no suspicion, and may get one.
void AddLink(history_record::Trend& trend, const history_record::Trend::Link& link,
             double threshold);

// Takes a comparison of the suspicion's ends, or nothing if that failed. Gives the change once it
// is confirmed, with its measure, kind, commits, verdict and ratio.
std::optional<history_record::Change> Confirm(history_record::Trend& trend,
                                              const std::optional<history_record::Probe>& direct);

}  // namespace bench
