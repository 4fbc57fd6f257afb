bench_library(bench_agent_store
  SOURCES job_store.cc proxy.cc write_guard.cc
  USES bench_agent_context bench_flags bench_object_store bench_sandbox Boost::headers
       pugixml::pugixml)
