bench_library(bench_agent_build SOURCES builder.cc cache.cc inventory.cc
  USES bench_agent_context bench_sandbox)
