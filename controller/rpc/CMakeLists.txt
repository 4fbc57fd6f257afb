bench_library(bench_controller_rpc SOURCES jobs_service.cc runners_service.cc
  USES bench_controller_queue)
