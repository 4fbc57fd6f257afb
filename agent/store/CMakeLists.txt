bench_library(bench_agent_store
  SOURCES job_store.cc proxy.cc store_server.cc tls_ends.cc write_guard.cc
  USES bench_agent_build bench_agent_context bench_flags bench_object_store bench_pki bench_sandbox Boost::headers
       OpenSSL::SSL pugixml::pugixml)
