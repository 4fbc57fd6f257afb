bench_library(bench_controller_store
  SOURCES archive_tables.cc attempt_events.cc connection.cc damage.cc database_copy.cc
          github_records.cc history_tables.cc migrations.cc result_keys.cc sealed_rows.cc store.cc
          tables.cc
  USES bench_base bench_proto PostgreSQL::PostgreSQL SQLite::SQLite3 ZLIB::ZLIB
       ${SOCI_POSTGRESQL} ${SOCI_SQLITE} ${SOCI_CORE})
if(BENCH_SANITIZERS)
  # SOCI's libraries hide the type information that this check links against.
  target_compile_options(bench_controller_store PRIVATE -fno-sanitize=vptr)
endif()
