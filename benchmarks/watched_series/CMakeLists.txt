bench_program(watched-series SOURCES main.cc USES bench_analysis)
