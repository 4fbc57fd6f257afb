# What the resources of vultr/terraform-provider-vultr 2.32.0 take and give, of those that we use.
vultr_instance:
  required: [region, plan]
  optional: [os_id, snapshot_id, image_id, app_id, iso_id, user_data, ssh_key_ids, script_id,
    hostname, user_scheme, disable_public_ipv4, vpc_only, reserved_ip_id, ipxe_chain_url,
    app_variables, block_devices, enable_ipv6, vpc_ids, firewall_group_id, label, tags, backups,
    backups_schedule, ddos_protection, activation_email]
  computed: [main_ip, v6_main_ip, internal_ip, status, power_status, vcpu_count, ram]
vultr_block_storage:
  required: [size_gb, region]
  optional: [attached_to_instance, label, block_type, live]
  computed: [mount_id]
vultr_vpc:
  required: [region]
  optional: [description, v4_subnet, v4_subnet_mask]
vultr_nat_gateway:
  required: [vpc_id]
  optional: [label, tag]
vultr_firewall_group:
  required: []
  optional: [description]
vultr_firewall_rule:
  required: [firewall_group_id, ip_type, protocol, subnet, subnet_size]
  optional: [port, notes, source]
vultr_ssh_key:
  required: [name, ssh_key]
  optional: []
vultr_object_storage:
  required: [cluster_id, tier_id]
  optional: [label]
  computed: [s3_hostname, s3_access_key, s3_secret_key, region]
vultr_object_storage_bucket:
  required: [object_storage_id, name]
  optional: [enable_versioning, enable_lock]
