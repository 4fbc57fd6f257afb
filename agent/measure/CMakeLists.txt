bench_library(bench_agent_measure
  SOURCES answers.cc harness.cc harness_process.cc lockstep.cc measurement.cc page_cache.cc
  USES bench_agent_build bench_analysis bench_preflight)
