bench_library(bench_controller_backup COLD
  SOURCES contents.cc schedule.cc
  USES bench_backup bench_controller_archive bench_flags)
