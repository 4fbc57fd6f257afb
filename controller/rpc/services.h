// The controller's gRPC services (proto/services.proto).
#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "controller/jobs/submitter.h"
#include "controller/queue/queue.h"

namespace bench {

struct ServiceContext {
  Store& store;
  Queue& queue;
  Submitter& submitter;
  // Whether the controller is ending. Calls that wait then return.
  std::function<bool()> is_stopping;
  // Called when a client leaves. Returns whether the controller is now ending.
  std::function<bool()> stop_if_unneeded;
};

// `context` must outlive them.
std::unique_ptr<grpc::Service> MakeJobsService(const ServiceContext& context);
std::unique_ptr<grpc::Service> MakeRunnersService(const ServiceContext& context);

}  // namespace bench
