#pragma once

#include "controller/store/tables.h"
#include "proto/history.pb.h"

namespace bench {

// The records of proto/history.proto, within one transaction. These calls throw, as those of Tables
// do. A Put gives a record without an id a new one.
class HistoryTables {
 public:
  explicit HistoryTables(Tables& tables) : tables_(tables) {}

  // An empty one, if there is none.
  v1::history::Watch WatchOf(const std::string& project);
  void PutWatch(const std::string& project, const v1::history::Watch& watch);

  // Whether one of the project's watchers is still confirming a change.
  bool HasSuspicion(const std::string& project);

  void PutChange(v1::history::Change& change);
  std::optional<v1::history::Change> FindChange(int64_t id);
  // Whether that change has been found at its last commit before, as after a force-push.
  bool Knows(const v1::history::Change& change);
  v1::history::ChangeListing Changes(const v1::history::ChangesRequest& request);

  void PutBisection(v1::history::Bisection& bisection, bool is_open);
  std::optional<v1::history::Bisection> FindBisection(int64_t id);
  std::vector<v1::history::Bisection> OpenBisections();
  // The newest first.
  std::vector<v1::history::Bisection> LatestBisections(int most);

 private:
  int64_t NextId(const char* table);

  Tables& tables_;
};

}  // namespace bench
