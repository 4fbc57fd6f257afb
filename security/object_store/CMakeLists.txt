bench_library(bench_object_store SOURCES access.cc options.cc proxy.cc write_guard.cc
  USES bench_http Boost::headers)
