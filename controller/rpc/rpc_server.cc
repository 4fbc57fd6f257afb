#include "controller/rpc/rpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>

#include "controller/rpc/services.h"
#include "proto/rpc.h"

namespace bench {
namespace {

// Each call in progress has a thread: one for each runner, and each client that follows a job.
constexpr int kMaxCallsAtOnce = 2000;

std::shared_ptr<grpc::ServerCredentials> MutualTls(const Authority& authority) {
  constexpr unsigned kSecondsBetweenLooks = 1;
  grpc::experimental::TlsServerCredentialsOptions options(
      std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
          authority.ControllerKeyFile(), authority.ControllerCertificateFile(),
          authority.CertificateFile(), kSecondsBetweenLooks));
  options.watch_root_certs();
  options.watch_identity_key_cert_pairs();
  options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  return grpc::experimental::TlsServerCredentials(options);
}

}  // namespace

RpcServer::RpcServer(const ServiceContext& context) : gate_(context) {
  for (const auto make : {MakeJobsService, MakeArchiveService, MakeHistoryService, MakeFleetService,
                          MakeRunnersService, MakeCertificatesService}) {
    services_.push_back(make(gate_));
  }
}

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(const ServiceContext& context,
                                                            const std::string& address) {
  KeepGrpcRunning();
  std::unique_ptr<RpcServer> started(new RpcServer(context));
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address, context.is_shared() ? MutualTls(*context.authority)
                                                        : grpc::InsecureServerCredentials());
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxCallsAtOnce));
  // Else a second controller would silently share the port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  if (context.is_shared()) {
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepAliveMilliseconds);
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepAliveMilliseconds);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                               kKeepAliveMilliseconds / 2);
  }
  for (const auto& service : started->services_) builder.RegisterService(service.get());
  started->server_ = builder.BuildAndStart();
  if (started->server_ != nullptr) return started;
  return Failure(
      "cannot listen for gRPC at {}. Check that the address is this machine's, and free.", address);
}

RpcServer::~RpcServer() {
  if (server_ != nullptr)
    server_->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(2));
}

void RpcServer::SetHealthy(bool healthy) {
  server_->GetHealthCheckService()->SetServingStatus(healthy);
}

}  // namespace bench
