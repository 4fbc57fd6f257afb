bench_program(load-benchmark SOURCES main.cc simulated_fleet.cc USES bench_agent)
target_compile_options(load-benchmark PRIVATE -O1)
