#pragma once

#include "client/session.h"
#include "proto/history.pb.h"

namespace bench {

// The calls of proto/history.proto.
class HistoryClient {
 public:
  explicit HistoryClient(Session& session) : session_(session) {}

  // Follows its jobs until it has ended. Ctrl-C cancels it. `ends` has the good and the bad ref.
  absl::StatusOr<v1::history::Bisection> Bisect(JobRequest ends, const std::string& measure);
  absl::StatusOr<v1::history::ChangeListing> Changes(const v1::history::ChangesRequest& request);
  absl::StatusOr<v1::history::NetChanges> NetChanges(const v1::history::NetChangesRequest& request);
  absl::StatusOr<v1::history::Change> Expect(const v1::history::Expectation& request);
  // Has the embedded controller serve its pages until Ctrl-C.
  absl::Status ServePages(const v1::history::PagesRequest& request,
                          const std::function<absl::Status()>& on_start);

 private:
  Session& session_;
};

}  // namespace bench
