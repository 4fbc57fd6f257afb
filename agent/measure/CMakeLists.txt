bench_library(bench_agent_measure
  SOURCES answers.cc case_results.cc compared_case.cc handed_results.cc harness.cc
          harness_process.cc measurement.cc memory_sweep.cc page_cache.cc row_difference.cc
          sandbox_additions.cc step_counters.cc store_prefix.cc turns.cc
  USES bench_agent_build bench_agent_store bench_analysis)
