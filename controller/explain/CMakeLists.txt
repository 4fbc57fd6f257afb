bench_library(bench_controller_explain COLD
  SOURCES changed_files.cc explanations.cc
  USES bench_controller_archive bench_controller_queue)
