bench_library(bench_controller_queue
  SOURCES assignment.cc attempts.cc board.cc build_pieces.cc event_check.cc forecast.cc queue.cc roster.cc transition.cc
  USES bench_analysis bench_controller_store bench_pki)
