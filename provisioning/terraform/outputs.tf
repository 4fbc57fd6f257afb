# Every command here is for an operator's machine, in a checkout where scripts/package has run.

locals {
  jump      = "root@${vultr_instance.controller.main_ip}"
  site      = "/var/lib/delta-bench-controller"
  as_owner  = "runuser -u delta-bench-controller --"
  init      = "benchctl init ${local.site} --grpc 0.0.0.0:7443 --advertise ${local.controller_ip}:7443"
  add_flags = "--force --config ${local.site}/operator.yaml"
  # `cloud-init status --wait` returns at its first error, or once it is turned off.
  await_boot = join("; ", [
    "systemctl is-system-running --wait >/dev/null",
    "test -e /etc/cloud/cloud-init.disabled || { echo The first boot failed, so this machine may have no firewall. See /var/log/cloud-init-output.log on it. >&2; exit 1; }",
  ])
  install = { for name, runner in vultr_instance.runner :
    name => "benchctl runner install root@${runner.internal_ip} --jump ${local.jump} --name ${name}"
  }
  agent_settings = <<-YAML
    enforce_run_mode: true
    require_no_public_ipv4: true
    require_egress_policy: true
    proxy: ${local.proxy_url}
  YAML
}

output "controller" {
  description = "Its public address, and the command that starts an installation there."
  value = {
    address = vultr_instance.controller.main_ip
    init    = local.init
  }
}

output "controller_install" {
  description = "A script that installs or upgrades the packages on the controller, and mounts its disk."
  value       = <<-SH
    set -eu
    ssh -n ${local.jump} '${local.await_boot}; rm -rf packages; mkdir packages'
    scp -q build/packages/*.deb ${local.jump}:packages
    ssh -n ${local.jump} 'apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --reinstall --no-install-recommends -o DPkg::Lock::Timeout=600 -o APT::Sandbox::User=root ./packages/*.deb >/dev/null'
    ssh -n ${local.jump} sh /usr/local/lib/delta-bench/mount-state.sh /dev/disk/by-id/virtio-${vultr_block_storage.state.mount_id}
  SH
}

output "controller_start" {
  description = "A script that starts the controller, and puts credentials for you in ./operator."
  value       = <<-SH
    set -eu
    ssh -n ${local.jump} 'test -e ${local.site}/controller.yaml || ${local.init} >/dev/null'
    ssh -n ${local.jump} 'sed -i "s/^advertise:.*/advertise: ${local.controller_ip}:7443/" ${local.site}/operator.yaml'
    ssh -n ${local.jump} systemctl enable --quiet --now delta-bench-controller
    ssh -n ${local.jump} "set -e; cd \$(${local.as_owner} mktemp -d); trap 'rm -r \$PWD' EXIT; ${local.as_owner} benchctl operator add $(id -un) --out operator --advertise ${vultr_instance.controller.main_ip}:7443 ${local.add_flags} >/dev/null; tar c operator" | tar x --no-same-owner
  SH
}

output "controller_update" {
  description = "A script that brings changed keys, hosts and rules to the running controller."
  value = join("\n", concat(
    ["ssh ${local.jump} sh -eu <<'END'"],
    [for path, content in local.controller_files : "mkdir -p ${dirname(path)}; echo ${base64encode(content)} | base64 -d >${path}"],
    [for command in local.controller_commands : "{ ${command}; } </dev/null >/dev/null"],
    ["END", ""],
  ))
}

output "runners" {
  description = "By name. `install` sends the packages and the folder ./NAME."
  value = { for name, runner in vultr_instance.runner : name => {
    host    = "root@${runner.internal_ip}"
    jump    = local.jump
    install = local.install[name]
  } }
}

output "runners_install" {
  description = "A script that enrols each runner that has no folder ./NAME yet, and installs all."
  value = join("", concat(["set -eu\n"], [for name, runner in vultr_instance.runner : <<-SH
    if [ ! -e ${name}/agent.yaml ]; then
      ssh -n ${local.jump} "set -e; cd \$(${local.as_owner} mktemp -d); trap 'rm -r \$PWD' EXIT; ${local.as_owner} benchctl runner add ${name} --out ${name} ${local.add_flags} >/dev/null; tar c ${name}" | tar x --no-same-owner
      printf '%s\n' '${join("' '", split("\n", trimspace(local.agent_settings)))}' >>${name}/agent.yaml
    fi
    ssh -n -J ${local.jump} root@${runner.internal_ip} '${local.await_boot}; test -e /etc/delta-bench/security-mode'
    ${local.install[name]} --package build/packages --config operator/operator.yaml
  SH
  ]))
}

output "agent_settings" {
  description = "Lines for each runner's agent.yaml."
  value       = local.agent_settings
}

output "agent_storage" {
  description = "Lines for the agent.yaml of a runner that is to use the bucket."
  sensitive   = true
  value = join("", [for storage in vultr_object_storage.main : <<-YAML
    storage:
      backend: s3
      proxy: ${local.proxy_url}
      options:
        - table_root=s3://${var.object_storage.bucket}/tables
        - AWS_ENDPOINT_URL=https://${storage.s3_hostname}
        - AWS_REGION=us-east-1
        - AWS_ACCESS_KEY_ID=${storage.s3_access_key}
        - AWS_SECRET_ACCESS_KEY=${storage.s3_secret_key}
  YAML
  ])
}

output "object_storage" {
  description = "Its host and its keys, or null."
  sensitive   = true
  value = one([for storage in vultr_object_storage.main : {
    host       = storage.s3_hostname
    access_key = storage.s3_access_key
    secret_key = storage.s3_secret_key
  }])
}
