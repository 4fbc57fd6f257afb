bench_library(bench_provisioning COLD
  SOURCES approval_request.cc approvers.cc attempt.cc audit_log.cc cidr_list.cc
          key_rotation.cc plan.cc plan_gate.cc plan_review.cc runner_install.cc runner_rotation.cc ssh_session.cc
          ssh_tunnel.cc terraform.cc
  USES bench_base bench_http ssh)
