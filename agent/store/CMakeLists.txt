bench_library(bench_agent_store
  SOURCES job_store.cc proxy.cc write_guard.cc
  USES bench_agent_context bench_flags bench_object_store bench_sandbox Boost::headers
       pugixml::pugixml)
if(BENCH_SANITIZERS STREQUAL thread)
  # Asio uses fences, which ThreadSanitizer does not follow.
  target_compile_options(bench_agent_store PRIVATE -Wno-tsan)
endif()
