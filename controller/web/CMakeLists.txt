bench_library(bench_controller_web SOURCES http_server.cc job_pages.cc vitals.cc
  USES bench_controller_archive bench_controller_queue bench_report Boost::headers ${PROMETHEUS_CORE})
