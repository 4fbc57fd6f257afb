# scripts/setup installs all of these.
find_package(absl CONFIG REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(CURL 7.84 REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(libssh CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(Protobuf MODULE REQUIRED)
find_package(pugixml CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

# SOCI ships neither a CMake nor a pkg-config file.
find_library(SOCI_CORE soci_core REQUIRED)
find_library(SOCI_SQLITE soci_sqlite3 REQUIRED)
find_library(SOCI_POSTGRESQL soci_postgresql REQUIRED)
# Its CMake file insists on an HTTP server that we don't use.
find_library(PROMETHEUS_CORE prometheus-cpp-core REQUIRED)
find_library(SECCOMP_STATIC libseccomp.a REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(NFTABLES REQUIRED IMPORTED_TARGET libmnl libnftables libnftnl)

# The controller finds DuckDB at ../lib/delta-bench from its own folder, also once it is installed.
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/duckdb
  OUTPUT_VARIABLE duckdb_download OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(DUCKDB_FOLDER ${PROJECT_BINARY_DIR}/lib/delta-bench)
file(COPY ${duckdb_download}/ DESTINATION ${DUCKDB_FOLDER})
add_library(duckdb SHARED IMPORTED)
set_target_properties(duckdb PROPERTIES
  IMPORTED_LOCATION ${DUCKDB_FOLDER}/libduckdb.so INTERFACE_INCLUDE_DIRECTORIES ${DUCKDB_FOLDER})
