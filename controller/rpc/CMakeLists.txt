bench_library(bench_controller_rpc
  SOURCES archive_service.cc certificates_service.cc continuation.cc fleet_service.cc gate.cc
          held_secrets.cc
          history_service.cc jobs_service.cc rpc_server.cc runners_service.cc service_context.cc
  USES bench_controller_backup bench_controller_history bench_controller_web bench_flags
       gRPC::grpc++_reflection)
