bench_library(bench_pki COLD
  SOURCES authority.cc certificate.cc controller_channel.cc credentials.cc openssl_objects.cc
          signature.cc tokens.cc
  USES bench_base bench_proto)
