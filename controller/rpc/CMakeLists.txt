bench_library(bench_controller_rpc
  SOURCES archive_service.cc certificates_service.cc fleet_service.cc gate.cc jobs_service.cc
          rpc_server.cc runners_service.cc
  USES bench_controller_archive bench_controller_queue gRPC::grpc++_reflection)
