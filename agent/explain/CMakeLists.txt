bench_library(bench_perf COLD SOURCES perf.cc USES bench_base)
bench_library(bench_agent_explain COLD
  SOURCES explain.cc function_names.cc python_timeline.cc recording.cc stack_reader.cc
  USES bench_agent_measure bench_perf)

# It is loaded into the code under test, so it uses nothing but the C library.
add_library(bench-hook MODULE hook_mappings.cc hook_python.cc)
bench_configure(bench-hook FALSE)
target_compile_options(bench-hook PRIVATE -fno-exceptions)
set_target_properties(bench-hook PROPERTIES
  BENCH_NO_SANITIZERS ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/delta-bench)
add_dependencies(bench_agent_explain bench-hook)
