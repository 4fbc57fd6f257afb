# No secret may go here: user_data shows in plans, and the machine can read it back. A change
# replaces a runner. The controller takes one through the output `controller_update`.

locals {
  network_configs = "${path.module}/../../configs/network"
  controller_ip   = vultr_instance.controller.internal_ip
  proxy_url       = "http://${local.controller_ip}:8888"

  ssh_settings    = file("${path.module}/files/sshd.conf")
  kernel_settings = file("${path.module}/files/sysctl.conf")
  load_policy = [
    "set -e",
    # Vultr's images come with ufw, which would add its own rules at each boot.
    "systemctl disable --now ufw 2>/dev/null || true",
    "systemctl enable nftables",
    "nft -f /etc/nftables.conf",
    "sysctl --ignore --system",
    "systemctl reload-or-restart ssh",
    # At a later boot it would find no way to its data source, wait, and make new host keys.
    "touch /etc/cloud/cloud-init.disabled",
  ]
  controller_commands = concat(local.load_policy, ["systemctl daemon-reload", "systemctl restart tinyproxy"])
  more_hosts          = concat(var.allowed_hosts, [for storage in vultr_object_storage.main : storage.s3_hostname])

  controller_files = {
    "/etc/nftables.conf"                                  = templatefile("${path.module}/files/controller.nft.tftpl", { vpc_cidr = var.vpc_cidr })
    "/etc/ssh/sshd_config.d/00-delta-bench.conf"          = "${local.ssh_settings}AllowTcpForwarding local\n"
    "/etc/sysctl.d/90-delta-bench.conf"                   = local.kernel_settings
    "/etc/tinyproxy/allowed-hosts"                        = join("\n", concat([file("${local.network_configs}/allowed-hosts")], local.more_hosts, [""]))
    "/etc/systemd/system/tinyproxy.service.d/limits.conf" = file("${local.network_configs}/tinyproxy-limits.conf")
    "/usr/local/lib/delta-bench/mount-state.sh"           = file("${path.module}/files/mount-state.sh")
    "/root/.ssh/authorized_keys"                          = join("", [for key in values(var.ssh_keys) : "${trimspace(key)}\n"])
    # Its own address is not known before it exists. Both firewalls keep the port to the VPC.
    "/etc/tinyproxy/tinyproxy.conf" = replace(replace(file("${local.network_configs}/tinyproxy.conf"), "Listen 10.0.0.1\n", ""), "10.0.0.0/24", var.vpc_cidr)
  }
  runner_files = {
    "/etc/nftables.conf"                         = replace(file("${local.network_configs}/runner.nft"), "10.0.0.1", local.controller_ip)
    "/etc/ssh/sshd_config.d/00-delta-bench.conf" = "${local.ssh_settings}AllowTcpForwarding no\n"
    "/etc/sysctl.d/90-delta-bench.conf"          = "${local.kernel_settings}net.ipv6.conf.all.disable_ipv6 = 1\n"
    "/etc/delta-bench/image-version"             = "vultr-os-${var.os_id}\n"
    "/etc/delta-bench/hardening-profile-id"      = "delta-bench-runner-1\n"
    "/usr/local/lib/delta-bench/first-boot.sh"   = file("${path.module}/files/first-boot.sh")
  }

  # The files are written once the packages are in, so that they replace those packages' own.
  controller_user_data = "#cloud-config\n${yamlencode({
    ssh_pwauth     = false
    package_update = true
    packages       = ["nftables", "tinyproxy"]
    write_files    = [for path, content in local.controller_files : { path = path, content = content, defer = true }]
    runcmd         = local.controller_commands
  })}"
  runner_user_data = "#cloud-config\n${yamlencode({
    ssh_pwauth = false
    # Debian's own mirrors, which are those that the proxy allows.
    apt            = { preserve_sources_list = false }
    package_update = true
    packages       = ["nftables"]
    write_files    = [for path, content in local.runner_files : { path = path, content = content, defer = true }]
    runcmd         = concat(local.load_policy, ["sh /usr/local/lib/delta-bench/first-boot.sh ${local.proxy_url}"])
  })}"
}
