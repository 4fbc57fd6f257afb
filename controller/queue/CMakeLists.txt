bench_library(bench_controller_queue
  SOURCES attempts.cc board.cc event_check.cc forecast.cc queue.cc roster.cc transition.cc
  USES bench_controller_store bench_pki)
