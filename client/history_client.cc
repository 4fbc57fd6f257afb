#include "client/history_client.h"

#include "analysis/bisection.h"
#include "base/pause.h"
#include "base/signals.h"
#include "client/calls.h"
#include "proto/history.grpc.pb.h"

namespace bench {
namespace {

using enum Connection::Patience;
using history_record::Bisection;
using HistoryStub = history_record::History::Stub;

absl::StatusOr<Bisection> FollowBisection(Session& session, const history_record::Id& id) {
  for (int64_t watched = 0;;) {
    ASSIGN_OR_RETURN(Bisection bisection,
                     Ask(session.connection(), kLasting, &HistoryStub::GetBisection, id));
    if (HasEnded(bisection)) return bisection;
    if (!bisection.awaits_job() || *bisection.jobs().rbegin() == watched) {
      RETURN_IF_ERROR(Pause(0.05, StopRequested));
      continue;
    }
    if (bisection.stage() == Bisection::SEARCHING) {
      session.Say(fmt::format("Searching, with {} left", bisection.bad() - bisection.good()));
    } else {
      session.Say(bisection.stage() == Bisection::CONFIRMING_ENDS ? "Confirming the difference"
                                                                  : "Confirming the culprit");
    }
    RETURN_IF_ERROR(session.Watch(watched = *bisection.jobs().rbegin()).status());
  }
}

}  // namespace

absl::StatusOr<Bisection> HistoryClient::Bisect(JobRequest ends, const std::string& measure) {
  RETURN_IF_ERROR(session_.Prepare(ends));
  history_record::BisectRequest request;
  *request.mutable_submission() = std::move(ends.submission);
  request.set_measure(measure);
  Connection& connection = session_.connection();
  ASSIGN_OR_RETURN(const Bisection started,
                   Ask(connection, kLasting, &HistoryStub::StartBisection, request));
  RETURN_IF_ERROR(session_.GiveSecretsAs(started.submission().settings().storage_credentials()));
  history_record::Id id;
  id.set_id(started.id());
  absl::StatusOr<Bisection> ended = FollowBisection(session_, id);
  if (absl::IsCancelled(ended.status()))
    Ask(connection, kLastWords, &HistoryStub::CancelBisection, id).IgnoreError();
  return ended;
}

absl::StatusOr<history_record::ChangeListing> HistoryClient::Changes(
    const history_record::ChangesRequest& request) {
  return Ask(session_.connection(), kBrief, &HistoryStub::ListChanges, request);
}

absl::StatusOr<history_record::NetChanges> HistoryClient::NetChanges(
    const history_record::NetChangesRequest& request) {
  return Ask(session_.connection(), kLasting, &HistoryStub::GetMoves, request);
}

absl::StatusOr<history_record::Change> HistoryClient::Expect(
    const history_record::Expectation& request) {
  return Ask(session_.connection(), kBrief, &HistoryStub::Expect, request);
}

absl::Status HistoryClient::ServePages(const history_record::PagesRequest& request,
                                       const std::function<absl::Status()>& on_start) {
  Connection& connection = session_.connection();
  return connection.Repeat(kLasting, [&](Call& call, const auto& channel) {
    return ReadAll(connection, call, HistoryStub(channel).ServePages(call.context(), request),
                   [&](const v1::Nothing& /*begun*/) { return on_start(); });
  });
}

}  // namespace bench
