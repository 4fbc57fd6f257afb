bench_library(bench_controller_web SOURCES http_server.cc vitals.cc
  USES bench_controller_queue Boost::headers ${PROMETHEUS_CORE})
# It answers a few requests a minute, and Beast is slow to optimise.
set_source_files_properties(http_server.cc PROPERTIES COMPILE_OPTIONS -O0)
