bench_library(bench_controller_store
  SOURCES connection.cc github_records.cc migrations.cc store.cc tables.cc
  USES bench_base bench_proto PostgreSQL::PostgreSQL ${SOCI_POSTGRESQL} ${SOCI_SQLITE} ${SOCI_CORE})
