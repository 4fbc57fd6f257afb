bench_library(bench_controller_web
  SOURCES history_views.cc http_server.cc job_views.cc page_access.cc pages.cc queue_views.cc
          vitals.cc
  USES bench_controller_archive bench_controller_queue bench_report_html Boost::headers
       ${PROMETHEUS_CORE})
