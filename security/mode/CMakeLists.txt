bench_library(bench_mode COLD
  SOURCES job_gate.cc mode_files.cc mode_switch.cc units.cc USES bench_base)
