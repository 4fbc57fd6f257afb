bench_library(bench_preflight SOURCES machine.cc machine_load.cc USES bench_base bench_proto)
