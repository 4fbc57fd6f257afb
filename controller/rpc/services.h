// The controller's gRPC services (proto/services.proto).
#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "controller/rpc/gate.h"

namespace bench {

// `gate` must outlive them.
std::unique_ptr<grpc::Service> MakeJobsService(Gate& gate);
std::unique_ptr<grpc::Service> MakeArchiveService(Gate& gate);
std::unique_ptr<grpc::Service> MakeHistoryService(Gate& gate);
std::unique_ptr<grpc::Service> MakeFleetService(Gate& gate);
std::unique_ptr<grpc::Service> MakeRunnersService(Gate& gate);
std::unique_ptr<grpc::Service> MakeCertificatesService(Gate& gate);

}  // namespace bench
