// The two shapes of a call through a Connection.
#pragma once

#include <grpcpp/support/sync_stream.h>

#include "client/connection.h"
#include "proto/call.h"

namespace bench {

template <typename Stub, typename Request, typename Reply>
absl::StatusOr<Reply> Ask(Connection& connection, Connection::Patience patience,
                          grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                       Reply*),
                          const Request& request) {
  Reply reply;
  RETURN_IF_ERROR(connection.Repeat(patience, [&](Call& call, const auto& channel) {
    return call.Outcome((Stub(channel).*method)(call.context(), request, &reply));
  }));
  return reply;
}

// So that Connection::Repeat makes no other attempt.
inline absl::Status WithoutRetry(const absl::Status& outcome) {
  return absl::IsUnavailable(outcome) ? Failure("{}", Message(outcome)) : outcome;
}

// An error from `take` ends the stream for good.
template <typename Item, typename Take>
absl::Status ReadAll(Connection& connection, Call& call,
                     std::unique_ptr<grpc::ClientReader<Item>> reader, const Take& take) {
  absl::Status taken;
  for (Item item; taken.ok() && reader->Read(&item);) {
    connection.NoteAnswer();
    taken = take(item);
  }
  if (taken.ok()) return call.Outcome(reader->Finish());
  call.context()->TryCancel();
  reader->Finish();
  return WithoutRetry(taken);
}

}  // namespace bench
