bench_library(bench_provisioning
  SOURCES approval_request.cc approvers.cc audit_log.cc cidr_list.cc key_rotation.cc plan.cc
          plan_gate.cc runner_install.cc runner_rotation.cc ssh_session.cc ssh_tunnel.cc terraform.cc
  USES bench_base bench_http ssh)
