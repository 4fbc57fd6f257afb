// The trends of all cases along a watched branch (docs/history.md).
#pragma once

#include "analysis/probe.h"

namespace bench {

// Takes in a comparison of the branch's next commit, which has succeeded.
void FollowCommit(history_record::Watch& watch, const v1::Report& report);

// The next gaps to compare across. They all have the same two ends.
std::vector<history_record::Watch::Gap> ClosedGaps(const history_record::Watch& watch);
// Takes in that comparison, whatever its state, and forgets those gaps.
void BridgeGaps(history_record::Watch& watch, const v1::Report& report);

// For a commit that changes nothing which is measured, so that the trends go on across it.
void SkipCommit(history_record::Watch& watch, const std::string& commit);

}  // namespace bench
