add_subdirectory(store)
add_subdirectory(jobs)
add_subdirectory(queue)
add_subdirectory(archive)
add_subdirectory(backup)
add_subdirectory(explain)
add_subdirectory(history)
add_subdirectory(rpc)
add_subdirectory(web)
add_subdirectory(github)
bench_program(bench-controller COLD
  SOURCES embedded_controller.cc main.cc settings.cc shared_controller.cc
  USES bench_controller_github bench_controller_rpc)
