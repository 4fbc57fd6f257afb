cmake_minimum_required(VERSION 3.25)
project(delta-bench VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)

# From the bottom row up (docs/architecture.md).
add_subdirectory(base)
add_subdirectory(proto)
add_subdirectory(analysis)
add_subdirectory(report)
add_subdirectory(security)
add_subdirectory(backup)
add_subdirectory(flags)
add_subdirectory(client)
add_subdirectory(agent)
add_subdirectory(controller)
add_subdirectory(provisioning)
add_subdirectory(cli)
if(BUILD_TESTING)
  add_subdirectory(tests EXCLUDE_FROM_ALL)
  add_subdirectory(benchmarks/archive_seeder EXCLUDE_FROM_ALL)
  add_subdirectory(benchmarks/load EXCLUDE_FROM_ALL)
  add_subdirectory(benchmarks/watched_series EXCLUDE_FROM_ALL)
endif()

# The programs find these files at ../share/delta-bench, from their own folder.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/delta-bench)
foreach(folder configs harness provisioning)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder}
       ${PROJECT_BINARY_DIR}/share/delta-bench/${folder} SYMBOLIC)
endforeach()

include(cmake/packages.cmake)
