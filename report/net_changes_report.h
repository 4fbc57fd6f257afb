// How far the cases have moved between two commits, for people. Text has the marks of document.h.
#pragma once

#include "proto/history.pb.h"
#include "report/document.h"

namespace bench {

// Its tag, or else the start of its id.
std::string NameOfCommit(const v1::history::NetChanges::Commit& commit);
std::string NetChangesHeadline(const v1::history::NetChanges& net);
// The case's name, and its track if the rows have several.
std::string NameOfRow(const v1::history::NetChanges& net, const v1::history::NetChanges::Row& row);
Section GapsSection(const v1::history::NetChanges& net);

Document LayOutNetChanges(const v1::history::NetChanges& net);

}  // namespace bench
