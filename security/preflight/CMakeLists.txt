bench_library(bench_preflight COLD
  SOURCES addresses.cc check_plan.cc machine.cc machine_load.cc preflight.cc processes.cc
          ruleset.cc
  USES bench_mode bench_proto)

# It alone holds CAP_NET_ADMIN, and it alone links these GPL libraries.
bench_program(bench-nft-reader SOURCES nft_reader_main.cc USES PkgConfig::NFTABLES)
