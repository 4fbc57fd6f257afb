bench_library(bench_controller_web
  SOURCES branch_views.cc history_views.cc http_server.cc job_views.cc page_access.cc pages.cc queue_views.cc
          results_route.cc socket_owner.cc vitals.cc
  USES bench_controller_explain bench_report_html Boost::headers
       ${PROMETHEUS_CORE})
