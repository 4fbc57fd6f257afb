# The parsers are compiled once more here, with libFuzzer's counters and the sanitizers. The linker
# takes these copies first, and all else from the usual libraries, which saves a second whole build.
set(parsers
  agent/measure/answers.cc agent/store/proxy.cc agent/store/write_guard.cc
  base/address.cc base/json_path.cc base/json_text.cc base/text.cc base/yaml_file.cc
  controller/backup/schedule.cc
  controller/github/command.cc controller/github/payloads.cc controller/jobs/profile.cc
  controller/settings.cc flags/command_line.cc report/pairs_file.cc report/result_comparison.cc
  report/result_file.cc
  # The two compilers lay out ordered JSON differently, so one of them must compile all its users.
  report/json_report.cc report/rows.cc)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/)

bench_program(fuzzer COLD
  SOURCES targets.cc store_requests.cc ${parsers}
  USES bench_agent bench_controller_backup bench_controller_github bench_controller_history)
# These have private names that others have too.
set_source_files_properties(${PROJECT_SOURCE_DIR}/controller/settings.cc
  ${PROJECT_SOURCE_DIR}/flags/command_line.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set(launcher ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
             ${PROJECT_SOURCE_DIR}/scripts/with-clang)
set_target_properties(fuzzer PROPERTIES
  CXX_COMPILER_LAUNCHER "${launcher}" CXX_LINKER_LAUNCHER "${launcher}"
  COMPILE_WARNING_AS_ERROR OFF EXPORT_COMPILE_COMMANDS OFF)
set(instruments -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzzer PRIVATE ${instruments} -gline-tables-only -w)
target_compile_definitions(fuzzer PRIVATE DELTA_BENCH_VERSION="${PROJECT_VERSION}")
target_link_options(fuzzer PRIVATE ${instruments} -Wl,--allow-multiple-definition)
