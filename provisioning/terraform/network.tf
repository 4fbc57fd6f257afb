resource "vultr_vpc" "main" {
  region         = var.region
  description    = var.name
  v4_subnet      = cidrhost(var.vpc_cidr, 0)
  v4_subnet_mask = tonumber(split("/", var.vpc_cidr)[1])
}

# Vultr demands one for machines without a public address. It filters nothing that goes out, so the
# runners' own policy does.
resource "vultr_nat_gateway" "main" {
  vpc_id = vultr_vpc.main.id
  label  = var.name
}

resource "vultr_firewall_group" "controller" {
  description = "${var.name}-controller"
}

locals {
  openings = concat(
    setproduct(["22", "7443"], var.api_allowed_cidrs),
    setproduct(["443"], distinct(concat(var.webhook_cidrs, var.page_cidrs))),
  )
}

resource "vultr_firewall_rule" "controller" {
  for_each = { for opening in local.openings : join(" from ", opening) => opening }

  firewall_group_id = vultr_firewall_group.controller.id
  ip_type           = strcontains(each.value[1], ":") ? "v6" : "v4"
  protocol          = "tcp"
  subnet            = split("/", each.value[1])[0]
  subnet_size       = tonumber(split("/", each.value[1])[1])
  port              = each.value[0]
}
