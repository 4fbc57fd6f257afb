bench_library(bench_base
  SOURCES address.cc digest.cc file_lock.cc files.cc folders.cc git.cc json_path.cc json_text.cc
          log.cc signals.cc subprocess.cc text.cc versions.cc yaml_file.cc
  USES absl::statusor absl::strings absl::time fmt::fmt nlohmann_json::nlohmann_json
       OpenSSL::Crypto spdlog::spdlog yaml-cpp)

bench_library(bench_http SOURCES http_client.cc USES bench_base CURL::libcurl)
