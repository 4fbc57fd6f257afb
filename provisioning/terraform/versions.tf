terraform {
  required_version = ">= 1.6"
  required_providers {
    vultr = {
      source = "vultr/vultr"
      # The first with `vpc_only`.
      version = "2.32.0"
    }
  }
}

# It reads VULTR_API_KEY. As a variable, the key would be saved in every plan.
provider "vultr" {}
