output "controller" {
  description = "Its public address, and the command that starts an installation there."
  value = {
    address = vultr_instance.controller.main_ip
    init    = "benchctl init /var/lib/delta-bench-controller --grpc 0.0.0.0:7443 --advertise ${local.controller_ip}:7443"
  }
}

output "runners" {
  description = "By name. `install` is for the controller's machine; from elsewhere, add --jump."
  value = { for name, runner in vultr_instance.runner : name => {
    host    = "root@${runner.internal_ip}"
    jump    = "root@${vultr_instance.controller.main_ip}"
    install = "benchctl runner install root@${runner.internal_ip} --name ${name}"
  } }
}

output "agent_settings" {
  description = "Lines for each runner's agent.yaml."
  value       = <<-YAML
    enforce_run_mode: true
    require_no_public_ipv4: true
    require_egress_policy: true
    proxy: ${local.proxy_url}
  YAML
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
