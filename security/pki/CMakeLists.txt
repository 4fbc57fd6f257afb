bench_library(bench_pki SOURCES authority.cc certificate.cc controller_channel.cc credentials.cc
  USES bench_base bench_proto)
