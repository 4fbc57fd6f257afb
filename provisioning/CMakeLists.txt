bench_library(bench_provisioning SOURCES runner_install.cc ssh_session.cc ssh_tunnel.cc
  USES bench_base ssh)
