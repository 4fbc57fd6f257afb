variable "region" {
  description = "A Vultr region, such as ewr."
  type        = string
}

variable "ssh_keys" {
  description = "The operators' public keys, by name. A change replaces the runners."
  type        = map(string)
  validation {
    condition     = length(var.ssh_keys) > 0 && alltrue([for key in values(var.ssh_keys) : can(regex("^(ssh|ecdsa|sk)-", key))])
    error_message = "Give at least one public key, as in ~/.ssh/id_ed25519.pub."
  }
}

variable "api_allowed_cidrs" {
  description = "The operators' networks, for SSH and gRPC. benchctl sets it from VULTR_API_ALLOWED_CIDRS."
  type        = list(string)
  default     = []
}

variable "webhook_cidrs" {
  description = "Who sends webhooks to port 443. The default is `hooks` of GitHub's /meta."
  type        = list(string)
  default     = ["140.82.112.0/20", "143.55.64.0/20", "185.199.108.0/22", "192.30.252.0/22"]
}

variable "page_cidrs" {
  description = "Who else may reach port 443, to follow a comment's link. `pages` in controller.yaml says who may read."
  type        = list(string)
  default     = ["0.0.0.0/0", "::/0"]
}

variable "allowed_hosts" {
  description = "Hosts that runners may reach through the proxy, beside the registries and the module's store."
  type        = list(string)
  default     = []
  validation {
    condition     = alltrue([for host in var.allowed_hosts : can(regex("^[a-z0-9][a-z0-9.-]*$", host))])
    error_message = "Give whole host names in small letters, such as s3.example.org."
  }
}

variable "state_disk_gb" {
  description = "The disk for the controller's database, archive and git mirrors."
  type        = number
  default     = 40
}

variable "state_disk_type" {
  description = "The kind of that disk, when it is made. Some regions offer only storage_opt."
  type        = string
  default     = "high_perf"
}

variable "runners" {
  description = "Their names. Adding or removing one leaves the others alone."
  type        = set(string)
  default     = ["runner-1"]
  validation {
    condition     = alltrue([for name in var.runners : can(regex("^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$", name))])
    error_message = "A runner's name is a host name: up to 40 small letters, digits and hyphens."
  }
}

variable "runner_plan" {
  description = "A plan with dedicated CPUs."
  type        = string
  default     = "voc-c-8c-16gb-150s-amd"
  validation {
    condition     = startswith(var.runner_plan, "voc-")
    error_message = "Use a voc- plan. On shared CPUs, a neighbour's load would be measured too."
  }
}

variable "controller_plan" {
  description = "It measures nothing, so shared CPUs will do."
  type        = string
  default     = "vc2-2c-4gb"
}

variable "os_id" {
  description = "Debian 12, which the packages are built for."
  type        = number
  default     = 2136
}

variable "vpc_cidr" {
  description = "The private network."
  type        = string
  default     = "10.0.0.0/24"
}

variable "name" {
  description = "The start of each label."
  type        = string
  default     = "delta-bench"
}

variable "object_storage" {
  description = "A bucket, with ids from Vultr's lists of clusters and tiers. Null for none."
  type        = object({ cluster_id = number, tier_id = number, bucket = string })
  default     = null
}
