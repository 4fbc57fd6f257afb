bench_library(bench_flags COLD
  SOURCES checks.cc command_line.cc credentials.cc measuring.cc mode.cc
  USES bench_analysis bench_pki bench_preflight CLI11::CLI11)
target_compile_definitions(bench_flags PRIVATE DELTA_BENCH_VERSION="${PROJECT_VERSION}")
