// How far the cases have moved between two commits, for people. Text has the marks of document.h.
#pragma once

#include "analysis/chain.h"
#include "report/document.h"

namespace bench {

inline constexpr const char* kHowToClose = "To settle all that is open, run:";

// Reads on from the size of what its causes leave over.
std::string DescribeRest(const v1::history::NetChanges::Total& total);
// Its tag, or else the start of its id.
std::string NameOfCommit(const v1::history::NetChanges::Commit& commit);
std::string NetChangesHeadline(const v1::history::NetChanges& net, double margin = kUsualMargin);
// The case's name, and its track if the rows have several.
std::string NameOfRow(const v1::history::NetChanges& net, const v1::history::NetChanges::Row& row);
// A few words on what keeps the case from being cleared. Empty if its totals say it all.
std::string NoteOnRow(const v1::history::NetChanges& net, const v1::history::NetChanges::Row& row);
Section GapsSection(const v1::history::NetChanges& net);

Document LayOutNetChanges(const v1::history::NetChanges& net, double margin);
std::string NetChangesToJson(const v1::history::NetChanges& net, double margin = kUsualMargin);

}  // namespace bench
