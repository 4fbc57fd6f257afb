set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_link_options(-Wl,--as-needed)

set(BENCH_SANITIZERS "" CACHE STRING "As -fsanitize takes them, such as address,undefined")
if(BENCH_SANITIZERS)
  # The launcher is static, and forks within the sandbox. It opts out.
  set(unless_opted_out "$<NOT:$<BOOL:$<TARGET_PROPERTY:BENCH_NO_SANITIZERS>>>")
  add_compile_options("$<${unless_opted_out}:-fsanitize=${BENCH_SANITIZERS};-fno-sanitize-recover=all>")
  add_link_options("$<${unless_opted_out}:-fsanitize=${BENCH_SANITIZERS}>")
endif()

if(BENCH_SANITIZERS STREQUAL thread)
  # With this macro, protobuf's headers add fields that Debian's library does not have. libstdc++
  # must still know. Asio has a fence, which ThreadSanitizer can't follow and GCC warns of.
  add_compile_options(-U__SANITIZE_THREAD__ -D_GLIBCXX_TSAN=1 -Wno-tsan)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # With base_dir, a second clone reuses the first one's objects.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
                                  ${CCACHE})
endif()

# Headers are included by their path from the root. `--compile-no-warning-as-error` lets a compiler
# with newer warnings through.
#
# A target's sources compile as one unit, since parsing the libraries' headers and instantiating
# their templates is most of the work. So names must be unique in a target, even private ones.
# COLD is for code that no user waits for, which compiles sooner with less optimisation. With none,
# the linker would give the hot code these slow copies of the templates that both use.
function(bench_configure target is_cold)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  if(is_cold AND NOT BENCH_SANITIZERS)
    target_compile_options(${target} PRIVATE -O1)
  endif()
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ON)
endfunction()

function(bench_library target)
  cmake_parse_arguments(ARG "COLD" "" "SOURCES;USES" ${ARGN})
  add_library(${target} STATIC ${ARG_SOURCES})
  target_link_libraries(${target} PUBLIC ${ARG_USES})
  bench_configure(${target} ${ARG_COLD})
endfunction()

function(bench_program target)
  cmake_parse_arguments(ARG "COLD" "" "SOURCES;USES" ${ARGN})
  add_executable(${target} ${ARG_SOURCES})
  target_link_libraries(${target} PRIVATE ${ARG_USES})
  bench_configure(${target} ${ARG_COLD})
endfunction()
