bench_library(bench_cache SOURCES cache.cc USES bench_base)
bench_library(bench_agent_build SOURCES archives.cc build_plan.cc build_share.cc builder.cc inventory.cc
  USES bench_agent_context bench_cache bench_sandbox)
