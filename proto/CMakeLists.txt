set(generated_root ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated_root})

# Adds the code of NAME.proto to `generated`. With GRPC, that of its services too.
function(bench_schema name)
  set(schema ${CMAKE_CURRENT_SOURCE_DIR}/${name}.proto)
  set(sources ${generated_root}/proto/${name}.pb.cc)
  if(GRPC IN_LIST ARGN)
    list(APPEND sources ${generated_root}/proto/${name}.grpc.pb.cc)
    set(grpc --grpc_out=${generated_root}
             --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  endif()
  list(TRANSFORM sources REPLACE "\\.cc$" ".h" OUTPUT_VARIABLE headers)
  add_custom_command(
    OUTPUT ${sources} ${headers}
    COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out=${generated_root} ${grpc} ${schema}
    DEPENDS ${schema} ${schemas})
  set(generated ${generated} ${sources} PARENT_SCOPE)
  # A schema may import those before it.
  set(schemas ${schemas} ${schema} PARENT_SCOPE)
endfunction()

bench_schema(job)
bench_schema(events)
bench_schema(report)
bench_schema(services GRPC)
bench_schema(github)
bench_schema(archive)
bench_schema(archive_service GRPC)
bench_schema(history GRPC)
# protoc gives the private tables of every schema's messages the same names.
set(messages ${generated})
list(FILTER messages EXCLUDE REGEX "grpc")
set_source_files_properties(${messages} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -w)

bench_library(bench_proto COLD
  SOURCES ${generated} call.cc message_json.cc rpc.cc transcript.cc
  USES absl::statusor gRPC::grpc++ OpenSSL::Crypto protobuf::libprotobuf)
target_include_directories(bench_proto SYSTEM PUBLIC ${generated_root})
