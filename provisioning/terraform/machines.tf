resource "vultr_ssh_key" "operator" {
  # A key reaches a machine only as that is made, so another key must be another resource.
  for_each = { for name, key in var.ssh_keys : "${name}-${substr(sha256(trimspace(key)), 0, 8)}" => key }

  name    = "${var.name}-${each.key}"
  ssh_key = trimspace(each.value)
}

resource "vultr_instance" "controller" {
  region            = var.region
  plan              = var.controller_plan
  os_id             = var.os_id
  label             = "${var.name}-controller"
  hostname          = "controller"
  enable_ipv6       = true
  vpc_ids           = [vultr_vpc.main.id]
  firewall_group_id = vultr_firewall_group.controller.id
  ssh_key_ids       = [for key in vultr_ssh_key.operator : key.id]
  user_data         = local.controller_user_data
  activation_email  = false

  # A failure here must not taint it, since replacing it takes two approvers.
  provisioner "local-exec" {
    command    = "sh '${path.module}/files/wait-until-unlocked.sh' ${self.id}"
    on_failure = continue
  }

  # Either would replace it. The output `controller_update` brings them to the running machine.
  lifecycle {
    ignore_changes = [user_data, ssh_key_ids]
  }
}

# The database, the archive and the CA, which a new machine takes over.
resource "vultr_block_storage" "state" {
  region               = var.region
  size_gb              = var.state_disk_gb
  label                = "${var.name}-state"
  attached_to_instance = vultr_instance.controller.id
  live                 = true
  block_type           = var.state_disk_type

  # Another type would replace it, and lose what it holds.
  lifecycle {
    ignore_changes = [block_type]
  }
}

resource "vultr_instance" "runner" {
  for_each   = var.runners
  depends_on = [vultr_nat_gateway.main]

  region           = var.region
  plan             = var.runner_plan
  os_id            = var.os_id
  label            = "${var.name}-${each.key}"
  hostname         = each.key
  vpc_only         = true
  enable_ipv6      = false
  vpc_ids          = [vultr_vpc.main.id]
  ssh_key_ids      = [for key in vultr_ssh_key.operator : key.id]
  user_data        = local.runner_user_data
  activation_email = false
}
