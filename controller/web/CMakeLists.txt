bench_library(bench_controller_web SOURCES http_server.cc job_pages.cc vitals.cc
  USES bench_controller_queue bench_report Boost::headers ${PROMETHEUS_CORE})
# Beast is slow to optimise, and fast enough without (benchmarks/webhook_burst.py).
set_source_files_properties(http_server.cc PROPERTIES COMPILE_OPTIONS -O0)
