bench_library(bench_object_store COLD SOURCES access.cc options.cc USES bench_http)
