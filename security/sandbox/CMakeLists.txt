bench_library(bench_sandbox
  SOURCES limits.cc network_settings.cc sandbox.cc sandboxed_process.cc script.cc secret_mask.cc
          unescape.cc
  USES bench_base)

# Static, so that it starts at once and stays far smaller than anything it measures.
bench_program(bench-launcher
  SOURCES launcher_confine.cc launcher_listener.cc launcher_main.cc launcher_marks.cc launcher_peak.cc
          launcher_proc.cc launcher_usage.cc launcher_watch.cc
  USES ${SECCOMP_STATIC})
target_link_options(bench-launcher PRIVATE -static)
set_target_properties(bench-launcher PROPERTIES BENCH_NO_SANITIZERS ON)
