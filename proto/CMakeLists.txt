set(generated_root ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated_root})
set(schemas job.proto events.proto report.proto services.proto github.proto)
list(TRANSFORM schemas PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(generated job.pb.cc events.pb.cc report.pb.cc services.pb.cc services.grpc.pb.cc github.pb.cc)
list(TRANSFORM generated PREPEND ${generated_root}/proto/)

add_custom_command(
  OUTPUT ${generated}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out=${generated_root} ${schemas}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --grpc_out=${generated_root}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
          ${CMAKE_CURRENT_SOURCE_DIR}/services.proto
  DEPENDS ${schemas})
set_source_files_properties(${generated} PROPERTIES COMPILE_OPTIONS "-w;-O1")

bench_library(bench_proto
  SOURCES ${generated} call.cc message_json.cc rpc.cc transcript.cc
  USES absl::statusor gRPC::grpc++ OpenSSL::Crypto protobuf::libprotobuf)
target_include_directories(bench_proto SYSTEM PUBLIC ${generated_root})
