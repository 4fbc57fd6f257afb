bench_library(bench_controller_store SOURCES migrations.cc store.cc
  USES bench_base bench_proto ${SOCI_SQLITE} ${SOCI_CORE})
