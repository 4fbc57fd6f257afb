#include "proto/rpc.h"

#include <grpc/grpc.h>
#include <grpc/support/log.h>
#include <grpcpp/grpcpp.h>

namespace bench {
namespace {

grpc::ChannelArguments CommonArguments() {
  KeepGrpcRunning();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxReplyBytes);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // A proxy in the environment is for fetching. The controller is reached directly.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
  return arguments;
}

}  // namespace

void KeepGrpcRunning() { grpc_init(); }

std::shared_ptr<grpc::Channel> OpenLocalChannel(const std::string& address) {
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), CommonArguments());
}

std::shared_ptr<grpc::Channel> OpenTlsChannel(const std::string& address, const TlsIdentity& tls) {
  // gRPC would print each failed handshake. The call's status has the cause.
  gpr_set_log_function([](gpr_log_func_args* /*message*/) {});
  grpc::ChannelArguments arguments = CommonArguments();
  arguments.SetSslTargetNameOverride(kControllerName);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepAliveMilliseconds);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepAliveMilliseconds);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Despite its name, this is how long a connection may take.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 5000);
  return grpc::CreateCustomChannel("dns:///" + address,
                                   grpc::SslCredentials({tls.authority, tls.key, tls.certificate}),
                                   arguments);
}

absl::Status FromRpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

grpc::Status ToRpc(const absl::Status& status) {
  // The message travels in a header, which holds 8 KiB after percent-encoding.
  constexpr size_t kMaxBytes = 2400;
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, kMaxBytes))};
}

}  // namespace bench
