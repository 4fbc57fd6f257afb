bench_library(bench_controller_history COLD
  SOURCES bisector.cc dependency_drift.cc heads.cc own_jobs.cc watch_settings.cc watcher.cc
  USES bench_controller_explain bench_flags)
