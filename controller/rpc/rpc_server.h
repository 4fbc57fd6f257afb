#pragma once

#include <memory>

#include "controller/rpc/gate.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace bench {

// Our services, with gRPC's own for health and reflection. A shared controller speaks only mutual
// TLS, and takes up a renewed certificate by itself.
class RpcServer {
 public:
  // `context` must outlive it.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(const ServiceContext& context,
                                                          const std::string& address);
  // `context.is_stopping` should be true by now, so that waiting calls end in good order.
  ~RpcServer();

  void SetHealthy(bool healthy);

 private:
  explicit RpcServer(const ServiceContext& context);

  Gate gate_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace bench
